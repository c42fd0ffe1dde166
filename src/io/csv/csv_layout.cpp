#include "io/csv/csv_layout.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "base/encoding.h"
#include "base/fail.h"
#include "base/limits.h"
#include "base/text.h"
#include "io/csv/csv_cursor.h"
#include "io/frame.h"

namespace shoal {
namespace {

constexpr Index kSampleRecords = 200;

struct Record {
  std::vector<std::string> fields;
  Index line = 0;
  std::size_t begin = 0;
  std::size_t end = 0;
  Index next_line = 0;
  bool quoted = false;  ///< Its first field.

  /// The fields up to the last one that is not empty.
  [[nodiscard]] Index extent() const {
    return fields.rend() - std::find_if(fields.rbegin(), fields.rend(),
                                        [](const std::string& field) { return !field.empty(); });
  }
  [[nodiscard]] Index filled() const { return std::ssize(fields) - std::ranges::count(fields, ""); }
  [[nodiscard]] bool has_number() const { return std::ranges::any_of(fields, is_number); }
};

/// The first records as one separator would cut them, and how well that goes.
struct TrialReading {
  char separator = ',';
  std::vector<Record> records;
  Index width = 0;         ///< The most common field count.
  Index agreeing = 0;      ///< Records of that width.
  Index named = 0;         ///< The most requested names in one record,
  Index names_record = 0;  ///< and which record that is.
};

Index count_names(const Record& record, const CsvRequest& request) {
  const ColumnFinder finder(record.fields);
  Index count = 0;
  for (const auto* names :
       {&request.as_text, &request.as_numbers, &request.as_found, &request.skipped}) {
    count += std::ranges::count_if(*names,
                                   [&](const auto& name) { return finder.find(name).has_value(); });
  }
  return count;
}

/// The first record that spans the table, below any titles.
Index first_full_record(const TrialReading& reading) {
  Index extent = 0;
  for (const Record& record : reading.records) {
    if (std::ssize(record.fields) == reading.width) extent = std::max(extent, record.extent());
  }
  const auto full = std::ranges::find_if(
      reading.records, [&](const Record& record) { return record.extent() >= extent; });
  return full - reading.records.begin();
}

/// Whether the record has a word where the next one has a number. Units may come between them.
bool heads_numbers(const TrialReading& reading, Index index) {
  const Index last = std::ssize(reading.records) - 1;
  if (index == last) return false;
  constexpr Index kMostUnitLines = 3;
  Index below = index + 1;
  while (below < std::min(last, index + 1 + kMostUnitLines) && !reading.records[below].has_number())
    ++below;
  const auto& own = reading.records[index].fields;
  const auto& next = reading.records[below].fields;
  const MissingMarks missing;
  for (std::size_t i = 0; i < std::min(own.size(), next.size()); ++i) {
    if (!is_number(own[i]) && is_number(next[i]) && !missing.among_numbers(own[i])) return true;
  }
  return false;
}

bool looks_like_data(const TrialReading& reading, Index index) {
  const Record& record = reading.records[index];
  const auto is_missing = [missing = MissingMarks()](const std::string& field) {
    return missing.in_text(field);
  };
  return (record.has_number() || std::ranges::all_of(record.fields, is_missing)) &&
         !heads_numbers(reading, index);
}

/// Whether its numbers rise, as years, wavelengths and pandas' default names do.
bool has_rising_numbers(const Record& record) {
  double last = -HUGE_VAL;
  return std::ranges::all_of(record.fields, [&](const std::string& field) {
    const auto value = parse_double(field);
    return !value || std::exchange(last, *value) < *value;
  });
}

/// Finds the record that holds the most requested names, among those that could be a header.
void find_names(const CsvRequest& request, TrialReading& reading) {
  const Index full = first_full_record(reading);
  Index filled = 0;
  for (Index i = 0; i < std::ssize(reading.records); ++i) {
    // Searching every row of a wide file would be slow.
    if (i > full && 2 * filled > reading.width) break;
    const Record& record = reading.records[i];
    // A cell of data may equal a name, and so may a title, which is shorter than the header.
    if (!heads_numbers(reading, i) && (i > full || !has_rising_numbers(record))) continue;
    const Index named = count_names(record, request);
    if (named == 0 || std::pair(named, record.filled()) <= std::pair(reading.named, filled))
      continue;
    reading.named = named;
    reading.names_record = i;
    filled = record.filled();
  }
}

TrialReading read_with(char separator, std::string_view text, Index first_line,
                       const CsvRequest& request, const std::string& source) {
  TrialReading reading{.separator = separator, .records = {}};
  CsvCursor cursor(text, separator);
  const auto offset = [&] { return static_cast<std::size_t>(cursor.at() - text.data()); };
  std::map<Index, Index> widths;
  Index fields = 0;
  while (!cursor.done() && std::ssize(reading.records) < kSampleRecords &&
         fields <= 2 * kMostColumns) {
    if (cursor.skip_blank_record()) continue;
    Record record{.fields = {}, .line = first_line + cursor.lines(), .begin = offset()};
    if (cursor.read_record(record.fields) != CsvCursor::Then::record) break;
    if (std::ssize(record.fields) > kMostColumns) {
      fail("{}, line {}: it is beyond the limit of {} columns; is it a table?", source, record.line,
           kMostColumns);
    }
    if (separator == ' ' && record.fields.size() > 1 && record.fields.front() == "#")
      record.fields.erase(record.fields.begin());  // As NumPy writes a header.
    record.quoted = text[record.begin] == '"';
    record.end = offset();
    record.next_line = first_line + cursor.lines();
    ++widths[std::ssize(record.fields)];
    fields += std::ssize(record.fields);
    reading.records.push_back(std::move(record));
  }
  for (const auto& [width, count] : widths) {
    // However many lines of title there are, they do not make a table of one column.
    if (count >= reading.agreeing || (reading.width == 1 && 4 * count > reading.agreeing)) {
      std::tie(reading.width, reading.agreeing) = std::pair(width, count);
    }
  }
  find_names(request, reading);
  return reading;
}

TrialReading best_reading(std::string_view text, Index first_line, std::optional<char> separator,
                          const CsvRequest& request, const std::string& source) {
  const auto read = [&](char with) { return read_with(with, text, first_line, request, source); };
  if (separator) return read(*separator);
  const auto merit = [](const TrialReading& r) {
    // In a lone column of decimal commas, the name's line is the one without a comma.
    const bool names_fit =
        r.named == 0 || r.records[r.names_record].fields.size() > 1 || r.width == 1;
    return std::tuple(r.named, names_fit, r.width > 1, r.agreeing);
  };
  // On a tie the earlier wins: commas also turn up inside fields, and tabs hardly ever do.
  TrialReading best = read('\t');
  for (const char candidate : {';', '|', ','}) {
    if (text.find(candidate) == std::string_view::npos) continue;
    TrialReading other = read(candidate);
    if (merit(other) > merit(best)) best = std::move(other);
  }
  if (best.width <= 1 && best.named == 0) {
    TrialReading spaced = read(' ');
    if (spaced.width > 1 && (spaced.named > 0 || spaced.records.back().has_number())) return spaced;
  }
  return best;
}

/// R's write.table starts each row with its quoted name, and gives that column no header.
bool has_row_names(const TrialReading& reading, Index header) {
  const Index fields = std::ssize(reading.records[header].fields);
  const auto rows = std::span(reading.records).subspan(header + 1);
  Dictionary names;
  return !rows.empty() && std::ranges::all_of(rows, [&](const Record& row) {
    return row.quoted && row.extent() == fields + 1 &&
           names.add(row.fields.front()) == &row - rows.data();
  });
}

void name_columns(const Record* header, Index width, const std::string& source, CsvLayout& layout) {
  Dictionary seen;
  for (Index i = 0; i < width; ++i) {
    std::string name = header != nullptr ? header->fields[i] : "";
    if (is_utf8(name)) name = canonical(name);  // The reader refuses any other, with its line.
    if (name.empty()) name = fmt::format("column{}", i + 1);
    if (const Index first = seen.add(name); first != i) {
      fail("{}, line {}: columns {} and {} are both named {}; rename one of them", source,
           layout.header_line, first + 1, i + 1, quote(name));
    }
    layout.names.push_back(std::move(name));
  }
  // A row may stop short of unnamed columns, but not so far that a few bytes make a million cells.
  constexpr Index kMostOmitted = 256;
  layout.least_fields =
      header != nullptr ? std::max(header->extent(), width - kMostOmitted) : width;
}

}  // namespace

CsvLayout find_layout(std::string_view start, const CsvRequest& request,
                      const std::string& source) {
  std::optional<char> separator = request.separator;
  Index skip = std::max<Index>(request.header_line.value_or(0) - 1, 0);
  if (start.starts_with("sep=") && start.find_first_of("\r\n") == 5) {  // Excel's hint.
    separator = separator.value_or(start[4]);
    skip = std::max<Index>(skip, 1);
  }
  CsvCursor lines(start, ',');
  for (Index i = 0; i < skip && !lines.done(); ++i) {
    lines.finish_field(
        std::find_if(lines.at(), lines.end(), [](char c) { return c == '\n' || c == '\r'; }));
  }
  const std::size_t skipped_bytes = lines.at() - start.data();
  const TrialReading reading =
      best_reading(start.substr(skipped_bytes), skip + 1, separator, request, source);
  if (reading.records.empty()) {
    if (skip > 0) fail("{} has no table from line {} on", source, skip + 1);
    fail("{} has no table: it is empty{}", source,
         start.find('"') == start.npos ? "" : ", or a quote on its first line is never closed");
  }

  Index first = 0;
  bool has_header = request.header_line != 0;
  if (!request.header_line) {
    first = reading.named > 0 ? reading.names_record : first_full_record(reading);
    has_header = reading.named > 0 || !looks_like_data(reading, first);
    // Without a header nothing marks where data starts, so no row of full width is passed over.
    const auto is_row = [&](const Record& above) {
      return std::ssize(above.fields) == reading.width && above.has_number();
    };
    while (!has_header && first > 0 && is_row(reading.records[first - 1])) --first;
  }
  Record record = reading.records[first];
  if (has_header && has_row_names(reading, first)) record.fields.emplace(record.fields.begin());
  CsvLayout layout{.separator = reading.separator,
                   .names = {},
                   .header_line = has_header ? record.line : 0,
                   .title_lines = first,
                   .header_offset = skipped_bytes + record.begin,
                   .data_offset = skipped_bytes + (has_header ? record.end : record.begin),
                   .data_line = has_header ? record.next_line : record.line};
  name_columns(has_header ? &record : nullptr, std::ssize(record.fields), source, layout);
  return layout;
}

std::string separator_name(char separator) {
  switch (separator) {
    case ',':
      return "commas";
    case ';':
      return "semicolons";
    case '\t':
      return "tabs";
    case ' ':
      return "spaces";
    default:
      return quote({&separator, 1});
  }
}

}  // namespace shoal
