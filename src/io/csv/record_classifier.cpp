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

bool looks_like_date(std::string_view cell) {
  return !is_number(cell) && std::ranges::any_of(kEveryDateOrder, [&](DateOrder order) {
    return parse_stamp(cell, order, DateUse::time).has_value();
  });
}

/// A number, a date, or digits and marks that may be a mistyped one.
bool looks_like_value(std::string_view cell) {
  if (std::ranges::none_of(cell, is_digit)) return false;
  const auto is_letter = [](char c) { return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z'; };
  if (is_ascii(cell) && std::ranges::none_of(cell, is_letter)) return true;
  return is_number(cell) || looks_like_date(cell);
}

/// "Footnotes:", "Source: ...", "Generated on": what notes start with, and names hardly ever do.
bool is_note_heading(std::string_view cell) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"generated", "exported", "downloaded", "printedon", "createdon", "lastupdate", "copyright"});
  constexpr auto kWholes = std::to_array<std::string_view>(
      {"source", "note", "notes", "rows", "records", "rowcount", "recordcount", "totalrows"});
  const std::string key = fold(cell.substr(0, cell.find(':')));
  return cell.ends_with(':') || std::ranges::count(kWholes, key) > 0 ||
         std::ranges::any_of(kStarts, [&](std::string_view word) { return key.starts_with(word); });
}

/// Also "Period: 2024", which has the form of a film's title.
bool looks_like_label(std::string_view cell) {
  return cell.find(": ") != cell.npos || cell.find("\uFF1A") != cell.npos || is_note_heading(cell);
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
                                   const CsvRequest& request)
    : layout_(layout),
      missing_(request.missing),
      every_row_(request.every_row),
      width_(std::ssize(layout.names)),
      finder_(layout.header_line > 0 ? Fields(layout.names) : Fields()),
      profiles_(width_) {
  if (layout.header_line > 0) {
    CsvCursor(start.substr(layout.header_offset), layout.separator).read_record(header_);
    for (Index i = 0; i < width_; ++i) {
      const std::string& name = layout.names[i];
      if (name != fmt::format("column{}", i + 1) && !looks_like_value(name) &&
          !missing_.among_numbers(name))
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
    std::size_t numbers = 0;
    for (std::size_t i = 0; i < records.size(); ++i) {
      const std::string_view cell = cell_of(records[i], column);
      if (looks_like_value(cell)) {
        with_value.push_back(i);
        numbers += is_number(cell) ? 1 : 0;
      } else if (!missing_.among_numbers(cell)) {
        ++words;
      }
    }
    Profile& own = profiles_[column];
    own.values = !with_value.empty() && with_value.size() >= words;
    if (!own.values) continue;
    own.numbers = 2 * numbers > with_value.size();
    own.dates = !own.numbers &&
                looks_like_date(cell_of(records[with_value[with_value.size() / 2]], column));
    for (const std::size_t i : with_value)
      has_value[i] = has_value[i] || is_value(column, cell_of(records[i], column));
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
    if ((looks_like_label(record[lead]) || titles_.find(record[lead])) &&
        (profiles_[lead].values || count_filled(record) < usual_filled_))
      continue;
    for (Index column = 0; column < width_; ++column) {
      const std::string_view cell = cell_of(record, column);
      Profile& own = profiles_[column];
      if (cell.empty() || (own.values && looks_like_value(cell))) continue;
      if (own.values && has_three_words(cell)) continue;
      own.repeats = own.repeats || is_known(column, cell);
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

bool RecordClassifier::is_value(Index column, std::string_view cell) const {
  if (profile(column).dates && is_number(cell)) return false;
  return looks_like_value(cell) && !(profile(column).numbers && looks_like_date(cell));
}

bool RecordClassifier::is_known(Index column, std::string_view cell) const {
  return known_.find(key_of(column, cell)).has_value();
}

bool RecordClassifier::fits(Index column, std::string_view cell) const {
  // A column that is empty in the first rows may hold values later.
  const bool takes_values = profile(column).values || (column < width_ && !profile(column).words);
  return (takes_values && is_value(column, cell)) || missing_.among_numbers(cell) ||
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
    if (is_value(i, cell) || is_known(i, cell) || i >= width_) return false;
    if (cell == "-" && width_ > 1) {
      ++dashes;
    } else if (missing_.among_numbers(cell)) {
      continue;
    } else if (profile(i).values && !profile(i).words) {
      ++units;
      // No row has `20d` in place of a date.
      const bool is_format = profile(i).dates && !looks_like_value(cell);
      plain_units += is_format || !looks_like_failed_number(cell) ? 1 : 0;
    } else if (!starts_as_comment(cell)) {
      ++texts;
    }
  }
  // One word among the numbers of a row that has a name is more likely a slip.
  if (texts > 0) return plain_units > 0 && units > 1;
  return plain_units > 0 || (units == 0 && dashes > 0 && has_values());
}

bool RecordClassifier::starts_with_key(Fields fields) const {
  // Rows may have one word for every reading that is lacking.
  if (fields.size() < 2 || fields[0] == fields[1]) return false;
  const CellCounts cells = count(fields);
  return cells.clashing == cells.filled && !profile(0).words && !fields[0].empty() &&
         !looks_like_failed_number(fields[0]);
}

bool RecordClassifier::is_subheading(Fields fields) const {
  const Index lead = first_filled(fields);
  if (lead == std::ssize(fields)) return false;
  if (holds_units(fields) || starts_with_key(fields)) return true;
  // Data follows, so a mere colon does not make a comment of a line that has all its fields.
  const std::string& first = fields[lead];
  const bool may_be_name = !is_ragged(fields) && !profile(lead).values && !is_note_heading(first);
  return (starts_as_comment(first) || (is_label(lead, first) && !may_be_name)) &&
         is_note(fields, After::row);
}

/// For a record that has all its fields and fills just this one, which does not fit.
bool RecordClassifier::is_lone_note(Index column, std::string_view cell, After after) const {
  if (after != After::row) return true;
  const bool prose = is_label(column, cell) || is_sentence(column, cell);
  if (profile(column).values) return prose || !looks_like_failed_number(cell);
  if (cell.starts_with('(') && cell.find(' ') == cell.npos) return false;  // As in "(none)".
  // Among names that all differ, it may be one more that is owed an answer.
  if (every_row_ && !profile(column).repeats && !starts_as_comment(cell))
    return prose && is_note_heading(cell);
  return prose;
}

bool RecordClassifier::is_note(Fields fields, After after) const {
  const Index lead = first_filled(fields);
  if (lead == std::ssize(fields) || (width_ == 1 && !has_values())) return false;
  const CellCounts cells = count(fields);
  const std::string& first = fields[lead];
  const std::string& last = without_empty_end(fields).back();
  // "1,Revised" under "Footnotes:".
  if (after == After::note && cells.filled == 2 && is_number(first) && is_malformed(fields) &&
      !looks_like_value(last) && !looks_like_failed_number(last) && !is_ragged(fields))
    return true;
  if (cells.fitting > 1) return false;
  const bool ragged = is_ragged(fields);
  if (is_totals_label(first)) return ragged;

  const bool label = is_label(lead, first);
  if (!label && has_other_separator(fields)) return false;
  const bool apart = after != After::row;
  const bool prose = label || is_sentence(lead, first);
  const bool first_fits = fits(lead, first);

  if (ragged) {  // It is a note or a broken row.
    if (cells.filled == 1) return !(profile(lead).values && first_fits);
    // "TRAILER,120" has a count where rows have a date.
    if (cells.fitting == 0) return prose || apart || (cells.clashing > 0 && is_number(last));
    return label || (apart && (has_three_words(last) || (cells.filled == 2 && !first_fits)));
  }

  if (first_fits || (cells.fitting == 1 && cells.filled > 2)) return false;
  const bool complete = cells.filled >= usual_filled_;
  if (cells.filled == 1 && !complete) return is_lone_note(lead, first, after);
  if (cells.clashing > 0) return label || apart || (prose && cells.fitting == 0);
  // Every cell could be a row's, so only a clear heading makes a note of it.
  if (complete) return false;
  if (cells.fitting == 0 && after == After::note && has_values()) return true;
  if (label && (first.ends_with(':') || titles_.find(first))) return true;
  return label && is_note_heading(first) && (cells.fitting == 0 || looks_like_date(last));
}

}  // namespace shoal
