#include "io/csv/record_classifier.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/encoding.h"
#include "base/text.h"
#include "io/csv/csv_cursor.h"
#include "io/csv/totals_row.h"
#include "io/dates/dates.h"

namespace shoal {
namespace {

using Fields = RecordClassifier::Fields;

bool is_filled(const std::string& cell) {
  return !cell.empty();
}

Index count_filled(Fields fields) {
  return std::ranges::count_if(fields, is_filled);
}

Index first_filled(Fields fields) {
  return std::ranges::find_if(fields, is_filled) - fields.begin();
}

Fields without_empty_end(Fields fields) {
  return fields.first(fields.rend() - std::find_if(fields.rbegin(), fields.rend(), is_filled));
}

/// A number, a date, or digits and marks that may be a mistyped one.
bool looks_like_value(std::string_view cell) {
  if (std::ranges::none_of(cell, is_digit)) return false;
  const auto is_letter = [](char c) { return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z'; };
  if (is_ascii(cell) && std::ranges::none_of(cell, is_letter)) return true;
  return is_number(cell) || std::ranges::any_of(kEveryDateOrder, [&](DateOrder order) {
           return parse_stamp(cell, order, DateUse::time).has_value();
         });
}

/// "Source: ...", "Generated on", "Rows".
bool looks_like_label(std::string_view cell) {
  if (cell.ends_with(':') || cell.find(": ") != cell.npos || cell.find("\uFF1A") != cell.npos)
    return true;
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"generated", "exported", "downloaded", "printedon", "createdon", "lastupdate", "copyright"});
  constexpr auto kWholes = std::to_array<std::string_view>(
      {"source", "note", "notes", "rows", "records", "rowcount", "recordcount", "totalrows"});
  const std::string key = fold(cell);
  return std::ranges::count(kWholes, key) > 0 ||
         std::ranges::any_of(kStarts, [&](std::string_view word) { return key.starts_with(word); });
}

bool has_three_words(std::string_view cell) {
  return std::ranges::count(cell, ' ') >= 2;
}

bool starts_as_comment(std::string_view cell) {
  constexpr auto kMarks = std::to_array<std::string_view>(
      {"# ", "//", "--", "==", "```", "*", "(", "[", "\u00A9", "\u2020", "\u203B"});
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return cell.starts_with(mark); });
}

/// What rows have in place of a number: `<0.5`, `12 kg`, `#DIV/0!`, `inf`, `true`.
bool looks_like_failed_number(std::string_view cell) {
  const std::string key = fold(cell);
  return is_digit(cell.front()) || cell.find_first_of("<>") == 0 || cell.ends_with('!') ||
         key == "inf" || key == "infinity" || parse_truth(cell);
}

std::string key_of(Index column, std::string_view cell) {
  return fmt::format("{} {}", column, cell);
}

std::vector<std::vector<std::string>> first_records(std::string_view text, char separator) {
  constexpr std::size_t kMostRecords = 200;
  constexpr std::size_t kAmpleFields = 20'000;
  std::vector<std::vector<std::string>> records;
  CsvCursor cursor(text, separator);
  std::size_t fields = 0;
  while (!cursor.done() && records.size() < (fields < kAmpleFields ? kMostRecords : 3)) {
    if (cursor.skip_blank_record()) continue;
    std::vector<std::string> record;
    if (cursor.read_record(record) != CsvCursor::Then::record) break;
    fields += record.size();
    if (count_filled(record) > 0) records.push_back(std::move(record));
  }
  return records;
}

}  // namespace

RecordClassifier::RecordClassifier(std::string_view start, const CsvLayout& layout,
                                   const MissingMarks& missing)
    : layout_(layout),
      missing_(missing),
      width_(std::ssize(layout.names)),
      finder_(layout.header_line > 0 ? Fields(layout.names) : Fields()),
      profiles_(width_) {
  if (layout.header_line > 0) {
    CsvCursor(start.substr(layout.header_offset), layout.separator).read_record(header_);
    for (Index i = 0; i < width_; ++i) {
      const std::string& name = layout.names[i];
      if (name != fmt::format("column{}", i + 1) && !looks_like_value(name) &&
          !missing.among_numbers(name))
        word_named_.push_back(i);
    }
  }
  for (const auto& title : first_records(start.substr(0, layout.header_offset), layout.separator))
    titles_.add(title[first_filled(title)]);

  auto records = first_records(start.substr(layout.data_offset), layout.separator);
  std::erase_if(records, [&](const auto& record) {
    return is_ragged(record) || record == header_ ||
           (width_ > 1 && count_filled(record) == 1 &&
            !looks_like_value(record[first_filled(record)]));
  });
  learn(records);
}

void RecordClassifier::learn(const std::vector<std::vector<std::string>>& records) {
  if (records.empty()) return;
  const auto cell_of = [](Fields record, Index column) {
    return column < std::ssize(record) ? std::string_view(record[column]) : std::string_view();
  };
  std::vector<bool> has_value(records.size());
  for (Index column = 0; column < width_; ++column) {
    std::vector<std::size_t> with_value;
    std::size_t words = 0;
    for (std::size_t i = 0; i < records.size(); ++i) {
      const std::string_view cell = cell_of(records[i], column);
      if (looks_like_value(cell)) {
        with_value.push_back(i);
      } else if (!missing_.among_numbers(cell)) {
        ++words;
      }
    }
    profiles_[column].values = !with_value.empty() && with_value.size() >= words;
    if (!profiles_[column].values) continue;
    for (const std::size_t i : with_value) has_value[i] = true;
  }

  // The records of a short file include its units and notes, which must not pass for rows.
  std::vector<Index> filled(records.size());
  std::ranges::transform(records, filled.begin(), count_filled);
  std::ranges::sort(filled);
  usual_filled_ = filled[filled.size() / 2];
  const bool needs_value = has_values();
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Fields record = records[i];
    if (needs_value && !has_value[i]) continue;
    const Index lead = first_filled(record);
    if (looks_like_label(record[lead]) &&
        (profiles_[lead].values || count_filled(record) < usual_filled_))
      continue;
    for (Index column = 0; column < width_; ++column) {
      const std::string_view cell = cell_of(record, column);
      Profile& own = profiles_[column];
      if (cell.empty() || (own.values && looks_like_value(cell))) continue;
      if (own.values && has_three_words(cell)) continue;
      if (!own.values || column != lead) known_.add(key_of(column, cell));
      own.words = own.words || !missing_.among_numbers(cell);
      own.labels = own.labels || looks_like_label(cell);
      own.sentences =
          own.sentences || own.labels || has_three_words(cell) || starts_as_comment(cell);
    }
  }
}

bool RecordClassifier::has_values() const {
  return std::ranges::any_of(profiles_, &Profile::values);
}

RecordClassifier::Profile RecordClassifier::profile(Index column) const {
  return column < width_ ? profiles_[column] : Profile();
}

bool RecordClassifier::is_known(Index column, std::string_view cell) const {
  return known_.find(key_of(column, cell)).has_value();
}

bool RecordClassifier::fits(Index column, std::string_view cell) const {
  // A column that is empty in the first rows may hold values later.
  const bool takes_values = profile(column).values || (column < width_ && !profile(column).words);
  return (takes_values && looks_like_value(cell)) || missing_.among_numbers(cell) ||
         is_known(column, cell);
}

RecordClassifier::CellCounts RecordClassifier::count(Fields fields) const {
  CellCounts counts;
  for (Index i = 0; i < std::ssize(fields); ++i) {
    const std::string& cell = fields[i];
    if (cell.empty()) continue;
    ++counts.filled;
    if (fits(i, cell)) {
      ++counts.fitting;
    } else if (profile(i).values) {
      ++counts.clashing;
    }
  }
  return counts;
}

bool RecordClassifier::is_ragged(Fields fields) const {
  return std::ssize(fields) < layout_.least_fields ||
         std::ssize(without_empty_end(fields)) > width_;
}

bool RecordClassifier::is_malformed(Fields fields) const {
  for (Index i = 0; i < std::ssize(fields); ++i) {
    if (profile(i).values && !looks_like_value(fields[i]) && !missing_.among_numbers(fields[i]))
      return true;
  }
  return is_ragged(fields);
}

bool RecordClassifier::is_label(Index column, std::string_view cell) const {
  if (looks_like_value(cell) || is_known(column, cell)) return false;
  return titles_.find(cell) || (looks_like_label(cell) && !profile(column).labels) ||
         (profile(column).values && has_three_words(cell));
}

bool RecordClassifier::is_sentence(Index column, std::string_view cell) const {
  return (has_three_words(cell) || starts_as_comment(cell)) && !profile(column).sentences &&
         !looks_like_value(cell);
}

/// Such a record is a row of a file that was saved another way.
bool RecordClassifier::has_other_separator(Fields fields) const {
  const std::string line = fmt::format("{}", fmt::join(fields, std::string(1, layout_.separator)));
  return std::ranges::any_of(std::string_view("\t;|,"), [&](char separator) {
    if (separator == layout_.separator) return false;
    const auto cells = split(line, separator);
    return cells.size() > 1 && std::ssize(cells) == width_ &&
           (!has_values() || std::ranges::any_of(cells, looks_like_value));
  });
}

RecordClassifier::Header RecordClassifier::as_header(Fields fields) const {
  // In a list of words, any word may equal the first.
  if (word_named_.empty() || (width_ == 1 && !has_values())) return Header::no;
  if (std::ranges::equal(fields, header_)) return Header::same;

  const auto has_value_in = [&](Index i) {
    return i < std::ssize(fields) && profiles_[i].values && looks_like_value(fields[i]);
  };
  if (std::ranges::any_of(word_named_, has_value_in)) return Header::no;

  fields = without_empty_end(fields);
  const Index words = std::ssize(word_named_);
  Index named = 0;
  Index others = 0;
  bool same = fields.size() == without_empty_end(header_).size();
  for (Index i = 0; i < std::ssize(fields); ++i) {
    const std::string& cell = fields[i];
    if (cell.empty() || looks_like_value(cell)) {
      same = same && cell == header_[i];
      continue;
    }
    const auto column = is_utf8(cell) ? finder_.find(cell) : std::nullopt;
    ++(column ? named : others);
    if (others > words) return Header::no;
    same = same && column == i;
  }
  if (same) return Header::same;
  return 2 * named > words && (others == 0 || has_values()) ? Header::different : Header::no;
}

bool RecordClassifier::holds_units(Fields fields) const {
  Index units = 0;
  Index plain_units = 0;
  Index dashes = 0;
  Index texts = 0;
  for (Index i = 0; i < std::ssize(fields); ++i) {
    const std::string& cell = fields[i];
    if (cell.empty()) continue;
    if (looks_like_value(cell) || is_known(i, cell) || i >= width_) return false;
    if (cell == "-" && width_ > 1) {
      ++dashes;
    } else if (missing_.among_numbers(cell)) {
      continue;
    } else if (profile(i).values && !profile(i).words) {
      ++units;
      plain_units += looks_like_failed_number(cell) ? 0 : 1;
    } else if (!starts_as_comment(cell)) {
      ++texts;
    }
  }
  // One word among the numbers of a row that has a name is more likely a slip.
  if (texts > 0) return plain_units > 0 && units > 1;
  return plain_units > 0 || (units == 0 && dashes > 0 && has_values());
}

bool RecordClassifier::is_subheading(Fields fields) const {
  const Index lead = first_filled(fields);
  if (lead == std::ssize(fields)) return false;
  return holds_units(fields) ||
         ((is_label(lead, fields[lead]) || starts_as_comment(fields[lead])) &&
          is_note(fields, false));
}

bool RecordClassifier::is_note(Fields fields, bool apart) const {
  const Index lead = first_filled(fields);
  if (lead == std::ssize(fields) || (width_ == 1 && !has_values())) return false;
  const CellCounts cells = count(fields);
  if (cells.fitting > 1) return false;
  const bool ragged = is_ragged(fields);
  if (is_totals_label(fields[lead])) return ragged;

  const bool label = is_label(lead, fields[lead]);
  if (!label && has_other_separator(fields)) return false;
  const bool complete = !ragged && cells.filled >= usual_filled_;
  if (ragged && cells.filled == 1) return !(profile(lead).values && cells.fitting == 1);
  if (cells.fitting == 1) {
    // "Generated on,2024-01-31" and "1,Figures are provisional" have one cell that fits by chance.
    if (ragged && (label || (apart && has_three_words(without_empty_end(fields).back()))))
      return true;
    if (cells.filled > 2 || fits(lead, fields[lead])) return false;
    return (label && (!complete || cells.clashing > 0)) ||
           (apart && (ragged || cells.clashing > 0));
  }
  const bool prose = label || is_sentence(lead, fields[lead]);
  if (complete) return (prose || apart) && cells.clashing > 0;
  // In a table of text alone, a row with a gap is nothing unusual.
  if (apart && (ragged || cells.filled == 1 || has_values())) return true;
  return prose ||
         (cells.filled == 1 && cells.clashing == 1 && !looks_like_failed_number(fields[lead]));
}

}  // namespace shoal
