#include "io/csv_layout.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/fail.h"
#include "base/text.h"
#include "io/csv_cursor.h"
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

  /// The fields up to the last one that is not empty.
  [[nodiscard]] Index extent() const {
    return fields.rend() - std::find_if(fields.rbegin(), fields.rend(),
                                        [](const std::string& field) { return !field.empty(); });
  }
  [[nodiscard]] Index filled() const { return std::ssize(fields) - std::ranges::count(fields, ""); }
  [[nodiscard]] bool has_number() const { return std::ranges::any_of(fields, is_number); }
};

/// The first records as one separator would cut them, and how well that goes.
struct Reading {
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

Reading read_with(char separator, std::string_view text, Index first_line,
                  const CsvRequest& request) {
  Reading reading{.separator = separator, .records = {}};
  CsvCursor cursor(text, separator);
  const auto offset = [&] { return static_cast<std::size_t>(cursor.at() - text.data()); };
  std::map<Index, Index> widths;
  while (!cursor.done() && std::ssize(reading.records) < kSampleRecords) {
    if (cursor.skip_blank_record()) continue;
    Record record{.fields = {}, .line = first_line + cursor.lines(), .begin = offset()};
    if (cursor.read_record(record.fields) != CsvCursor::Then::record) break;
    record.end = offset();
    record.next_line = first_line + cursor.lines();
    ++widths[std::ssize(record.fields)];
    reading.records.push_back(std::move(record));
  }
  for (const auto& [width, count] : widths) {
    // However many lines of title there are, they do not make a table of one column.
    if (count >= reading.agreeing || (reading.width == 1 && 4 * count > reading.agreeing)) {
      std::tie(reading.width, reading.agreeing) = std::pair(width, count);
    }
  }
  for (Index i = 0; i < std::ssize(reading.records); ++i) {
    const Record& record = reading.records[i];
    const Index named = count_names(record, request);
    // A title or a line of metadata may hold a column's name too, but it is shorter.
    const bool fuller = named > 0 && named == reading.named && !record.has_number() &&
                        record.filled() > reading.records[reading.names_record].filled() &&
                        i - reading.names_record < 10;
    if (named > reading.named || fuller)
      std::tie(reading.named, reading.names_record) = std::pair(named, i);
    // Names lie above the numbers; searching all rows of a wide file would be slow.
    if (reading.named > 0 && i - reading.names_record >= 10) break;
  }
  return reading;
}

Reading best_reading(std::string_view text, Index first_line, std::optional<char> separator,
                     const CsvRequest& request) {
  if (separator) return read_with(*separator, text, first_line, request);
  const auto merit = [](const Reading& r) {
    // In a lone column of decimal commas, the name's line is the one without a comma.
    const bool names_fit =
        r.named == 0 || r.records[r.names_record].fields.size() > 1 || r.width == 1;
    return std::tuple(r.named, names_fit, r.width > 1, r.agreeing);
  };
  // On a tie the earlier wins: commas also turn up inside fields, and tabs hardly ever do.
  Reading best = read_with('\t', text, first_line, request);
  for (const char candidate : {';', '|', ','}) {
    if (text.find(candidate) == std::string_view::npos) continue;
    Reading other = read_with(candidate, text, first_line, request);
    if (merit(other) > merit(best)) best = std::move(other);
  }
  if (best.width <= 1 && best.named == 0) {
    Reading spaced = read_with(' ', text, first_line, request);
    if (spaced.named > 0 && spaced.width > 1) return spaced;
  }
  return best;
}

/// The first record that spans the table, below any titles.
Index first_full_record(const Reading& reading) {
  Index extent = 0;
  for (const Record& record : reading.records) {
    if (std::ssize(record.fields) == reading.width) extent = std::max(extent, record.extent());
  }
  for (Index i = 0; i < std::ssize(reading.records); ++i) {
    if (reading.records[i].extent() >= extent) return i;
  }
  return 0;
}

/// Whether it has numbers in just the columns where the next record has them.
bool looks_like_data(const Reading& reading, Index index) {
  const Record& record = reading.records[index];
  if (!record.has_number()) return false;
  if (index + 1 == std::ssize(reading.records)) return true;
  const Record& next = reading.records[index + 1];
  const MissingMarks missing;
  for (std::size_t i = 0; i < std::min(record.fields.size(), next.fields.size()); ++i) {
    const std::string& field = record.fields[i];
    if (is_number(next.fields[i]) && !is_number(field) && !missing.among_numbers(field))
      return false;
  }
  return true;
}

void name_columns(const Record* header, Index width, const std::string& source, CsvLayout& layout) {
  Dictionary seen;
  for (Index i = 0; i < width; ++i) {
    std::string name = header != nullptr ? std::string(trim(canonical(header->fields[i]))) : "";
    if (name.empty()) name = fmt::format("column{}", i + 1);
    if (const Index first = seen.add(name); first != i) {
      fail("{}, line {}: columns {} and {} are both named {}; rename one of them", source,
           layout.header_line, first + 1, i + 1, quote(name));
    }
    layout.names.push_back(std::move(name));
  }
  layout.least_fields = header != nullptr ? header->extent() : width;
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
  const Reading reading = best_reading(start.substr(skipped_bytes), skip + 1, separator, request);
  if (reading.records.empty()) {
    fail("{} has no table{}", source,
         skip > 0 ? fmt::format(" from line {} on", skip + 1)
                  : ": it is empty, or a quote on its first line is never closed");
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
  const Record& record = reading.records[first];
  CsvLayout layout{.separator = reading.separator,
                   .names = {},
                   .header_line = has_header ? record.line : 0,
                   .title_lines = first,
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
