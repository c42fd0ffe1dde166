// The Encoder's transcripts. Its one target holds the code of each example's.

#include <algorithm>
#include <numeric>

#include "data/table/encoder.h"

namespace shoal {

void Encoder::add_transcripts(Columns& table) {
  const Target& target = schema_.targets.front();
  const Column& column = table.text(target.name);
  const Transcripts& all = transcripts_.emplace(column, *target.alphabet);
  std::vector<double> codes(column.texts.size());
  for (Index code = 0; code < std::ssize(codes); ++code) {
    // A sequence may have its transcript on some of its rows.
    codes[code] = schema_.sequence && all.labels(code).empty() ? NAN : static_cast<double>(code);
  }
  targets_.emplace_back(column, std::move(codes));
}

void Encoder::warn_of_odd_transcripts(Columns& table, std::vector<std::string>& warnings) const {
  const Column& paths = table.text(schema_.features.front().name);
  const Column& texts = targets_.front().column();
  std::vector<Index> first_rows(paths.texts.size(), -1);
  std::vector<Index> empty;
  std::vector<Index> broken;
  std::vector<Index> repeated;
  for (Index row = 0; row < frame_.rows; ++row) {
    if (transcript(row).empty()) empty.push_back(row);
    if (texts.text(row).find('\n') != std::string_view::npos) broken.push_back(row);
    Index& first = first_rows[paths.codes[row]];
    if (first < 0) first = row;
    if (texts.codes[first] != texts.codes[row] && schema_.by.empty()) repeated.push_back(row);
  }
  // A few of these are ordinary.
  const auto warn = [&](const std::vector<Index>& rows, Index fine, std::string_view what) {
    if (std::ssize(rows) <= fine) return;
    warnings.push_back(fmt::format("{}: in {} (first at {}), {}", frame_.source,
                                   count_of(std::ssize(rows), "row"), frame_.place(rows.front()),
                                   what));
  };
  warn(broken, 0,
       "the transcript spans lines; if a quotation mark at its start has swallowed the next rows, "
       "double it and put the whole cell in quotation marks");
  if (use_ != Use::train) return;
  warn(empty, frame_.rows / 20,
       "the transcript is empty, which teaches the net that nothing is said; leave out rows that "
       "have none "
       "yet");
  warn(repeated, std::max<Index>(1, frame_.rows / 20),
       "a file is listed again with a different transcript; a row stands for its whole file, so "
       "give each "
       "segment a file of its own");
}

void Encoder::complete_transcripts() {
  std::vector<double> codes(frame_.rows, NAN);
  for (const Index row : sequence_ends_) {
    const double code = target(0, row);
    codes[row] = std::isnan(code) ? static_cast<double>(transcripts_->empty_code()) : code;
  }
  targets_.front() = targets_.front().with_values(std::move(codes));
}

void Encoder::check_transcripts(Columns& table) {
  const Column& names =
      table.text(schema_.sequence ? *schema_.sequence : schema_.features.front().name);
  const std::string_view remedy =
      recordings_ != nullptr && schema_.recording->stack > 1 ? " (a lower --stack gives more)" : "";
  for (Index row = 0; row < frame_.rows; ++row) {
    if (!has_target(row) || !was_read(row) || weight(row) == 0) continue;
    const auto unknown = transcripts_->unknown_tokens(static_cast<Index>(target(0, row)));
    if (!unknown.empty() && use_ == Use::train) {
      fail("{}: the model has no token {}; train a new one, without --init",
           frame_.locate(row, targets_.front().column()), quote_some(unknown, 3));
    }
    const Index needed = least_steps(transcript(row));
    if (unknown.empty() && needed <= steps(row)) continue;
    unspellable_.push_back(
        {row, unknown.empty() ? fmt::format("{} has {}, and its transcript needs {}{}",
                                            quote(names.text(row)), count_of(steps(row), "step"),
                                            needed, use_ == Use::train ? remedy : "")
                              : fmt::format("the transcript of {} has {}, which training never saw",
                                            quote(names.text(row)), quote_some(unknown, 3))});
  }
}

bool Encoder::can_spell(Index row) const {
  return !std::ranges::binary_search(unspellable_, row, {}, &RowError::row);
}

std::vector<double> Encoder::transcript_baseline(std::span<const Index> rows) const {
  std::vector<double> uses(schema_.targets.front().outputs());
  double all_steps = 0;
  for (const Index row : rows) {
    for (const Label label : transcript(row)) uses[label] += weight(row);
    all_steps += weight(row) * static_cast<double>(steps(row));
  }
  const auto commonest = std::max_element(uses.begin() + 1, uses.end()) - uses.begin();
  return {static_cast<double>(commonest), std::reduce(uses.begin(), uses.end()) / all_steps};
}

std::vector<Transcript> Encoder::weighted_transcripts(std::span<const Index> rows) const {
  std::vector<Transcript> all(rows.size());
  if (use_ != Use::train) return all;
  double tokens = 0;
  for (const Index row : rows) tokens += weight(row) * static_cast<double>(transcript(row).size());
  const double mean = tokens > 0 ? tokens / static_cast<double>(rows.size()) : mean_weight(rows);
  std::ranges::transform(rows, all.begin(), [&](Index row) {
    return Transcript{transcript(row), static_cast<float>(weight(row) / mean)};
  });
  return all;
}

}  // namespace shoal
