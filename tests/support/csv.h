#pragma once

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "io/csv/csv_reader.h"
#include "support/files.h"

namespace shoal::test {

inline Frame read(const std::string& bytes, const CsvRequest& request = {}, int threads = 2) {
  ThreadPool pool(threads);
  Meter meter;
  return read_csv(Folder().write("t.csv", bytes), request, pool, meter);
}

/// "name=1|2;name='a'|'b'", with `?` for a missing number and `!` before a bad one.
inline std::string show(const Frame& frame) {
  std::vector<std::string> columns;
  for (const Column& column : frame.columns) {
    std::vector<std::string> cells;
    for (Index row = 0; row < frame.rows && column.kind != Column::Kind::skipped; ++row) {
      if (column.kind == Column::Kind::text) {
        cells.push_back(fmt::format("'{}'", column.text(row)));
      } else if (column.bad_cell && column.bad_cell->row == row) {
        cells.push_back("!" + column.bad_cell->text);
      } else {
        const double value = column.numbers[row].value();
        cells.push_back(std::isnan(value) ? "?" : format_number(value));
      }
    }
    columns.push_back(fmt::format("{}={}", column.name, fmt::join(cells, "|")));
  }
  return fmt::format("{}", fmt::join(columns, ";"));
}

inline std::string refusal(const std::string& bytes, const CsvRequest& request = {}) {
  return error_of([&] { read(bytes, request); });
}

/// Of Latin-1 text.
inline std::string utf16(std::string_view text, bool big_endian) {
  std::string bytes;
  for (const char c : text) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

inline std::string repeat(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

inline CsvRequest naming(std::vector<std::string> names) {
  CsvRequest request;
  request.as_found = std::move(names);
  return request;
}

inline CsvRequest encoded_in(const char* encoding) {
  CsvRequest request;
  request.encoding = encoding;
  return request;
}

}  // namespace shoal::test
