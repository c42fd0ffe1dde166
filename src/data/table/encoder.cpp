// From a table's columns to their values. encoder_rows.cpp turns those into a net's rows.

#include "data/table/encoder.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "base/fail.h"
#include "data/time/date_column.h"

namespace shoal {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// A text column's values as positions in a list of levels.
struct Matched {
  std::vector<double> by_code;  ///< -1 for a value that is not in the list.
  std::vector<std::string> unseen;
  Index unseen_rows = 0;
  Index first_unseen_row = 0;
};

/// `position_of(text)` gives a place in the list, NaN for a missing value, or kUnknownClass.
template <class Position>
Matched match_texts(const Column& column, const Position& position_of) {
  const std::vector<Index> counts = count_values(column);
  Matched matched;
  for (Index code = 0; code < column.texts.size(); ++code) {
    matched.by_code.push_back(position_of(column.texts[code]));
    if (matched.by_code.back() != Encoder::kUnknownClass || counts[code] == 0) continue;
    if (matched.unseen.empty()) matched.first_unseen_row = column.first_row(code);
    matched.unseen.emplace_back(column.texts[code]);
    matched.unseen_rows += counts[code];
  }
  return matched;
}

Matched match_levels(const Column& column, const std::vector<std::string>& levels,
                     const MissingMarks& marks, bool missing_is_level) {
  Dictionary keys;
  for (const std::string& level : levels) keys.add(level_key(level));
  return match_texts(column, [&](std::string_view text) -> double {
    const bool missing = marks.in_text(text);
    const auto level = keys.find(missing ? "" : level_key(text));
    return missing && !missing_is_level ? kNaN : level ? *level : Encoder::kUnknownClass;
  });
}

/// The classes 0 and 1 may have been read as numbers in training, which have many spellings.
double binary_class(std::string_view text, const MissingMarks& marks) {
  if (marks.among_numbers(text)) return kNaN;
  if (const auto truth = parse_truth(text)) return *truth;
  for (const char decimal : {'.', ','}) {
    const std::optional<double> value = parse_number(text, decimal);
    if (value && marks.is_sentinel(*value)) return kNaN;
    if (value == 0.0 || value == 1.0) return *value;
  }
  return Encoder::kUnknownClass;
}

/// A class may have any name, so a cell that spells one is that class before it is anything else.
Matched match_classes(const Column& column, const std::vector<std::string>& classes,
                      const MissingMarks& marks, Use use) {
  std::map<std::string, Index, std::less<>> positions;
  const Index count = std::ssize(classes);
  for (Index i = 0; i < count; ++i) {
    const auto [found, is_new] = positions.emplace(trim(canonical(classes[i])), i);
    if (!is_new && use == Use::score && !column.verbatim) {
      fail(
          "the classes {} and {} are read alike from a table, so it cannot be scored; compare the "
          "predictions with the true classes instead",
          quote(classes[found->second]), quote(classes[i]));
    }
  }
  for (Index i = 0; i < count; ++i) positions[classes[i]] = i;
  for (Index i = 0; i < count; ++i) positions.emplace(level_key(classes[i]), i);
  const bool are_binary = count == 2 && classes[0] == "0" && classes[1] == "1";
  return match_texts(column, [&](std::string_view text) -> double {
    auto found = positions.find(text);
    if (found == positions.end() && marks.in_text(text)) return kNaN;
    if (found == positions.end()) found = positions.find(level_key(text));
    if (found != positions.end()) return static_cast<double>(found->second);
    return are_binary ? binary_class(text, marks) : Encoder::kUnknownClass;
  });
}

/// The last row of each run that `previous` links.
std::vector<Index> last_rows(std::span<const Index> previous) {
  std::vector<bool> is_followed(previous.size());
  for (Index row = 0; row < std::ssize(previous); ++row) {
    if (previous[row] != row) is_followed[previous[row]] = true;
  }
  std::vector<Index> rows;
  for (Index row = 0; row < std::ssize(previous); ++row) {
    if (!is_followed[row]) rows.push_back(row);
  }
  return rows;
}

template <class Predicate>
Index count_rows(Index rows, const Predicate& holds) {
  Index count = 0;
  for (Index row = 0; row < rows; ++row) count += holds(row) ? 1 : 0;
  return count;
}

}  // namespace

Encoder::Encoder(const Schema& schema, Columns& table, const Groups& groups, Use use,
                 std::optional<DateOrder> date_order, std::vector<std::string>& warnings,
                 std::unique_ptr<const Recordings> recordings)
    : schema_(schema),
      frame_(table.frame()),
      use_(use),
      recordings_(std::move(recordings)),
      previous_((schema.has_series() || schema.sequence) && !schema.features.empty()
                    ? groups.previous_rows()
                    : std::vector<Index>()),
      shape_{.dense = schema.dense_inputs(),
             .targets = std::ssize(schema.targets),
             .lags = schema.lags,
             .lead = schema.tells_next_class() && use != Use::forecast ? 1 : 0},
      preprocessing_(schema) {
  if (schema.needs_targets(use) || (use == Use::align && table.find(schema.targets.front().name)))
    add_targets(table, warnings);
  if (recordings_) return;
  for (Index feature = 0; feature < std::ssize(schema.features); ++feature) {
    const auto steps = preprocessing_.steps_of(feature);
    if (steps.front().kind == FeatureStep::Kind::one_hot) {
      add_category(steps.front(), table, warnings);
    } else {
      add_dense(steps, table, date_order, warnings);
    }
  }
  if (!schema.image) return;
  Index missing = 0;
  for (const ColumnValues& input : inputs_) missing += input.count_missing();
  if (missing > 0) {
    warnings.push_back(fmt::format("{} has {}; each is replaced by its channel's training mean",
                                   frame_.source, count_of(missing, "missing value")));
  }
}

void Encoder::add_category(const FeatureStep& step, Columns& table,
                           std::vector<std::string>& warnings) {
  const Feature& feature = schema_.features[step.feature];
  const Column& column = table.text(feature.name);
  Matched matched =
      match_levels(column, feature.levels, table.missing(), step.imputation == Imputation::mean);
  if (matched.unseen_rows > 0) {
    warnings.push_back(fmt::format(
        "{}: in {}, column {} has a value that {} ({}); it is treated as none of the known values",
        frame_.source, count_of(matched.unseen_rows, "row"), quote(column.name),
        feature.rare_levels > 0 ? "was rare or absent in training" : "training never saw",
        quote_some(matched.unseen, 3)));
  }
  for (double& unit : matched.by_code)
    unit += unit >= 0 ? static_cast<double>(step.first_input - shape_.dense) : 0;
  categories_.emplace_back(column, std::move(matched.by_code));
  shape_.one_hot += step.inputs;
  ++shape_.categories;
}

void Encoder::add_dense(std::span<const FeatureStep> steps, Columns& table,
                        std::optional<DateOrder> date_order, std::vector<std::string>& warnings) {
  const Feature& feature = schema_.features[steps.front().feature];
  const bool is_date = feature.kind == FeatureKind::date;
  const Column& column = is_date ? table.text(feature.name) : table.numbers(feature.name);
  if (!date_order) date_order = feature.date_order;
  ColumnValues values = is_date ? ColumnValues(column, read_dates(column, table, date_order).days)
                                : ColumnValues(column);
  for (const FeatureStep& step : steps) {
    if (step.replaces_value()) {
      values = values.after(step, previous_, frame_);
    } else {
      inputs_.push_back(values.after(step, previous_, frame_));
    }
  }
  if (schema_.image || feature.missing > 0) return;
  Index missing = values.count_missing();
  if (missing > 0 && schema_.targets_are_inputs()) {  // Rows that lie ahead need no values.
    missing = count_rows(frame_.rows,
                         [&](Index row) { return std::isnan(values[row]) && has_target(row); });
  }
  if (missing > 0) {
    warnings.push_back(fmt::format(
        "{}: in {}, column {} has no value, though it always had one in training; {} is used",
        frame_.source, count_of(missing, "row"), quote(column.name),
        steps.front().imputation == Imputation::mean ? "a typical value" : "the value before"));
  }
}

void Encoder::add_values(Columns& table, std::vector<std::string>& warnings) {
  const Frame& frame = table.frame();
  for (const Target& target : schema_.targets) {
    if (target.classes.empty()) {
      targets_.emplace_back(table.numbers(target.name));
      continue;
    }
    const Column& column = table.text(target.name);
    Matched matched = match_classes(column, target.classes, table.missing(), use_);
    if (matched.unseen_rows > 0 && use_ == Use::train) {
      fail("{}: the model has no class {}, only {}; train a new one, without --init",
           frame.locate(matched.first_unseen_row, column), quote(matched.unseen.front()),
           quote_some(target.classes));
    }
    if (matched.unseen_rows > 0) {
      warnings.push_back(
          fmt::format("{}: in {}, {} is a class that training never saw ({}); they count as wrong",
                      frame.source, count_of(matched.unseen_rows, "row"), quote(column.name),
                      quote_some(matched.unseen, 3)));
    }
    targets_.emplace_back(column, std::move(matched.by_code));
  }

  for (std::size_t t = 0; t < targets_.size(); ++t) {
    // A forecaster takes differences itself, between steps.
    const auto logarithm = logarithm_of(schema_.targets[t].transform.value_or(Transform::none));
    fitted_.push_back(logarithm ? targets_[t].after(*logarithm, {}, frame) : targets_[t]);
  }
}

void Encoder::add_targets(Columns& table, std::vector<std::string>& warnings) {
  const bool transcribes = schema_.task == Task::ctc;
  transcribes ? add_transcripts(table) : add_values(table, warnings);
  if (use_ == Use::predict || use_ == Use::forecast) return;

  if (schema_.weight && use_ == Use::score && !table.find(*schema_.weight)) {
    warnings.push_back(
        fmt::format("{} has no column {} of weights, so all rows have the same weight",
                    frame_.source, quote(*schema_.weight)));
  } else if (schema_.weight && use_ != Use::align) {
    weight_.emplace(table.numbers(*schema_.weight));
  }

  if (schema_.sequence) label_sequences(table);
  if (schema_.sequence && transcribes) complete_transcripts();
  if (weight_ || targets_.front().count_missing() > 0) count_unusable(warnings);
  if (transcribes) check_transcripts(table);
  if (transcribes && recordings_) warn_of_odd_transcripts(table, warnings);
}

void Encoder::label_sequences(Columns& table) {
  const Column& names = table.text(*schema_.sequence);
  sequence_ends_ = last_rows(previous_);
  const auto gathered = [&](const ColumnValues& column, std::string_view what) {
    std::vector<double> values(frame_.rows, kNaN);
    for (const Index last : sequence_ends_) {
      Index found = last;
      for (Index row = last, later = -1; row != later; later = std::exchange(row, previous_[row])) {
        const double value = column[row];
        if (std::isnan(value)) continue;
        if (!std::isnan(values[last]) && value != values[last]) {
          fail(
              "{}: sequence {} has a {} here that differs from the one at {}. A sequence takes "
              "one, on some or all of its rows; for a target at each step, use --time with "
              "--horizon 0 --lags all",
              frame_.locate(std::max(row, found), column.column()), quote(names.text(row)), what,
              frame_.place(std::min(row, found)));
        }
        values[last] = value;
        found = row;
      }
    }
    return column.with_values(std::move(values));
  };
  for (ColumnValues& target : targets_)
    target = gathered(target, transcripts_ ? "transcript" : "label");
  for (ColumnValues& target : fitted_) target = gathered(target, "label");
  if (weight_) weight_ = gathered(*weight_, "weight");
}

void Encoder::count_unusable(std::vector<std::string>& warnings) {
  const Index count = schema_.sequence ? std::ssize(sequence_ends_) : frame_.rows;
  const bool may_lack_weight = schema_.targets_are_inputs() || schema_.reach() != Reach::row;
  Index unusable = 0;
  Index weightless = 0;
  for (Index i = 0; i < count; ++i) {
    const Index row = schema_.sequence ? sequence_ends_[i] : i;
    if (!(weight(row) >= 0) && (!may_lack_weight || has_target(row)))
      fail("{}: a weight must be a number of at least 0", frame_.locate(row, weight_->column()));
    unusable += is_usable(row) ? 0 : 1;
    weightless += weight(row) == 0 ? 1 : 0;
  }
  if (unusable == count && !frame_.whole) {
    fail("{}: no {} has a target{}", frame_.source, schema_.example(),
         weight_ ? " and a weight above 0" : "");
  }
  all_usable_ = unusable == 0;
  if (unusable > weightless && !schema_.targets_are_inputs()) {
    warnings.push_back(
        fmt::format("{}: {} {} for a missing target (--missing lists what counts as missing)",
                    frame_.source, count_of(unusable - weightless, schema_.example()),
                    schema_.all_lags ? "used only as input" : "left out"));
  }
}

std::vector<std::string> Encoder::describe_row_errors() const {
  std::vector<std::string> messages;
  const auto add = [&](std::span<const RowError> row_errors, std::string_view what,
                       std::string_view verb, std::string_view outcome) {
    if (row_errors.empty()) return;
    messages.push_back(fmt::format("{}: {} cannot be {}, and {}:{}", frame_.source,
                                   count_of(std::ssize(row_errors), what), verb, outcome,
                                   list_row_errors(frame_, row_errors)));
  };
  const std::string_view left_out = use_ == Use::train   ? "will not be trained on"
                                    : use_ == Use::score ? "will not be scored"
                                    : use_ == Use::align ? "will not be aligned"
                                                         : "will have an empty prediction";
  if (recordings_) add(recordings_->row_errors(), "recording", "used", left_out);
  add(unspellable_, "transcript", "spelled", use_ == Use::score ? "will count as wrong" : left_out);
  return messages;
}

Index Encoder::steps(Index end) const {
  if (recordings_) return recordings_->steps(end);
  Index count = 0;
  for_each_row_of(end, [&](Index /*row*/) { ++count; });
  return count;
}

bool Encoder::has_target(Index row) const {
  return std::ranges::any_of(targets_,
                             [&](const ColumnValues& target) { return !std::isnan(target[row]); });
}

bool Encoder::is_usable(Index row) const {
  return weight(row) > 0 && has_target(row);
}

void Encoder::refuse_targets_beyond(double most, std::string_view loss) const {
  for (const ColumnValues& target : fitted_) {
    for (Index row = 0; row < frame_.rows; ++row) {
      if (target[row] < 0 || target[row] > most)
        fail("{}: --loss {} needs targets {}; fix this one, or use another loss",
             frame_.locate(row, target.column()), loss,
             std::isfinite(most) ? fmt::format("from 0 to {}", most)
                                 : "of at least 0, after any --transform");
    }
  }
}

void Encoder::read_inputs(Index row, std::span<double> values) const {
  auto out = values.begin();
  auto category = categories_.begin();
  for (const FeatureStep& step : preprocessing_.steps()) {
    if (step.kind == FeatureStep::Kind::one_hot) {
      const double hot = (*category++)[row] - static_cast<double>(step.first_input - shape_.dense);
      for (Index level = 0; level < step.inputs; ++level)
        *out++ = std::isnan(hot) ? hot : hot == static_cast<double>(level) ? 1 : 0;
    } else if (!step.replaces_value()) {
      *out++ = inputs_[step.first_input][row];
    }
  }
}

std::vector<Index> Encoder::ends(std::vector<Index> rows) const {
  if (recordings_) std::erase_if(rows, [&](Index row) { return !was_read(row); });
  if (!schema_.sequence) return rows;
  std::vector<Index> lasts;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i + 1 == rows.size() || previous_[rows[i + 1]] != rows[i]) lasts.push_back(rows[i]);
  }
  return lasts;
}

std::vector<Index> Encoder::usable(std::vector<Index> rows) const {
  rows = ends(std::move(rows));
  if (!all_usable_) std::erase_if(rows, [&](Index row) { return !is_usable(row); });
  if (use_ == Use::train && !unspellable_.empty())
    std::erase_if(rows, [&](Index row) { return !can_spell(row); });
  if (shape_.lead > 0) std::erase_if(rows, [&](Index row) { return previous_[row] == row; });
  return rows;
}

std::uint64_t Encoder::fingerprint(std::span<const Index> rows) const {
  std::uint64_t hash = targets_.front().hash(rows, 0);
  if (recordings_) return recordings_->hash(rows, hash);
  if (!inputs_.empty()) hash = inputs_.front().hash(rows, hash);
  return categories_.empty() ? hash : categories_.front().hash(rows, hash);
}

}  // namespace shoal
