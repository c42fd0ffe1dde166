#include "io/csv/csv_block.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fast_float/fast_float.h>

#include "base/text.h"
#include "io/csv/short_decimal.h"

namespace shoal {
namespace {

/// Reads up to 18 digits, and returns their end.
const char* read_whole(const char* first, double& value) {
  const char* last = first;
  Index whole = 0;
  for (; is_digit(*last) && last - first < 18; ++last) whole = whole * 10 + (*last - '0');
  value = static_cast<double>(whole);
  return last;
}

}  // namespace

bool suits_any_mode(std::string_view cell, const MissingMarks& missing) {
  if (missing.in_text(cell)) return true;
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return !cell.empty() && std::ranges::all_of(cell, is_digit);
}

void CsvBlock::parse() {
  columns.resize(modes.size());
  for (Cells& cells : columns) {
    cells.numbers.clear();
    cells.tails.clear();
    cells.missing_rows.clear();
    cells.bad_cell.reset();
    cells.has_percent_sign = false;
    cells.codes.clear();
    cells.texts.clear();
  }
  rows = blank_rows = filled_rows = 0;
  cache_.clear();
  line_runs.clear();
  fault.reset();
  needs_modes = false;

  CsvCursor cursor(text, layout_.separator);
  for (;;) {
    lines = cursor.lines();
    used = cursor.at() - text.data();
    if (cursor.done()) return;
    const char* const first = cursor.at();
    const bool blank = (*first < '-' || *first == layout_.separator) && cursor.skip_blank_record();
    if (blank) {
      if (!every_row_ ||
          std::count(first, cursor.at(), layout_.separator) + 1 != std::ssize(modes)) {
        ++blank_rows;
        continue;
      }
      add_empty_cells(0);
    }
    const Then then = blank ? Then::record : parse_record(cursor);
    if (then == Then::stray_quote) {
      fault = {lines,
               "a quote opens here and is not closed where a field ends; close it, and "
               "double any quote inside quotes"};
    }
    if (then != Then::record || fault || needs_modes) return;
    if (line_runs.empty() || line_runs.back().line - line_runs.back().row != lines - rows) {
      line_runs.push_back({rows, lines});
    }
    ++rows;
    if (blank) continue;
    filled_rows = rows;
    last_row_begin = used;
    last_row_end = cursor.at() - text.data();
  }
}

CsvBlock::Then CsvBlock::parse_record(CsvCursor& cursor) {
  const Index width = std::ssize(modes);
  Index fields = 0;
  Then then = Then::field;
  std::string_view field;
  for (; then == Then::field && fields < width; ++fields) {
    const CellMode mode = modes[fields];
    if (mode == CellMode::skip) {
      then = cursor.read_field(field);
    } else if (mode == CellMode::text) {
      then = parse_text(cursor, fields);
    } else if (const Index count = parse_short_decimals(cursor, fields, then); count > 0) {
      fields += count - 1;
    } else {
      then = parse_number(cursor, mode, columns[fields]);
    }
  }
  if (then == Then::record && fields == width) return then;

  bool surplus = false;
  for (; then == Then::field; ++fields) {
    then = cursor.read_field(field);
    surplus = surplus || !field.empty();
  }
  if (then != Then::record) return then;
  if (surplus || fields < layout_.least_fields) {
    fault = {lines, fmt::format("it has {} but {} has {}, separated by {}; fix the line, quote any "
                                "field that holds the separator, or set --sep",
                                count_of(fields, "field"),
                                layout_.header_line > 0 ? "the header" : "the first row", width,
                                separator_name(layout_.separator))};
  }
  add_empty_cells(fields);
  return then;
}

void CsvBlock::add_empty_cells(Index first) {
  for (Index i = first; i < std::ssize(modes); ++i) {
    if (modes[i] == CellMode::text) {
      columns[i].codes.push_back(columns[i].texts.add(""));
    } else if (modes[i] != CellMode::skip) {
      add_missing(columns[i]);
    }
  }
}

inline Index CsvBlock::parse_short_decimals(CsvCursor& cursor, Index first, Then& then) {
  const CellMode mode = modes[first];
  const char mark = mode == CellMode::point ? '.' : ',';
  const char separator = layout_.separator;
  if (mode == CellMode::open || mark == separator) return 0;
  const char* const end = cursor.end();
  const char* last = nullptr;
  const Index width = std::ssize(modes);
  Index column = first;
  for (const char* at = cursor.at(); end - at >= ShortDecimal::kBytes; at = last + 1) {
    const ShortDecimal cell(at, mark);
    if (!cursor.ends_field(*cell.end())) break;
    const std::optional<double> value = cell.value();
    if (!value || missing_.is_sentinel(*value)) break;
    add_number(*value, columns[column++]);
    last = cell.end();
    if (*last != separator || column == width || modes[column] != mode) break;
  }
  if (last != nullptr) then = cursor.finish_field(last);
  return column - first;
}

inline CsvBlock::Then CsvBlock::parse_number(CsvCursor& cursor, CellMode mode, Cells& cells) {
  // Most cells are a bare number, which is read in place without looking for its end first.
  const char* first = cursor.at();
  while (*first == ' ') ++first;
  const bool quoted = *first == '"';
  if (quoted) ++first;
  // No branch could predict the sign, so it is stepped over and put back without one.
  const bool negative = *first == '-';
  first += negative ? 1 : 0;
  double value = 0;
  const char* last = first;
  if (mode == CellMode::open) {
    last = read_whole(first, value);
  } else if (const char mark = mode == CellMode::point ? '.' : ',';
             (quoted || mark != layout_.separator) && is_digit(*first)) {
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    const auto read = fast_float::from_chars_advanced(first, cursor.end(), value, options);
    if (read.ec == std::errc()) last = read.ptr;
  }
  value =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) | std::uint64_t{negative} << 63);
  const bool whole_cell = last != first && (!quoted || *last++ == '"') && cursor.ends_field(*last);
  if (!whole_cell || std::abs(value) > Packed::kLargest || missing_.is_sentinel(value)) {
    return parse_unusual_number(cursor, mode, cells);
  }
  add_number(value, cells);
  return cursor.finish_field(last);
}

CsvBlock::Then CsvBlock::parse_unusual_number(CsvCursor& cursor, CellMode mode, Cells& cells) {
  std::string_view field;
  const Then then = cursor.read_field(field);
  if (mode == CellMode::open && !suits_any_mode(field, missing_)) needs_modes = true;
  if (missing_.among_numbers(field)) {
    add_missing(cells);
    return then;
  }
  const auto number = shoal::parse_number(field, mode == CellMode::comma ? ',' : '.');
  const bool good = number && std::abs(*number) <= Packed::kLargest;
  cells.has_percent_sign |= good && field.find('%') != std::string_view::npos;
  if (!good && !cells.bad_cell) cells.bad_cell = {rows, std::string(field)};
  if (good && !missing_.is_sentinel(*number)) {
    add_number(*number, cells);
  } else {
    add_missing(cells);
  }
  return then;
}

void CsvBlock::add_missing(Cells& cells) const {
  add_number(std::numeric_limits<double>::quiet_NaN(), cells);
  cells.missing_rows.push_back(rows);
}

inline CsvBlock::Then CsvBlock::parse_text(CsvCursor& cursor, Index column) {
  Cells& cells = columns[column];
  FieldCache::Slot key{.column = static_cast<std::uint32_t>(column)};
  FieldCache::Slot* slot = nullptr;
  const char* last = cursor.at();
  if (cursor.end() - last > FieldCache::kBytes) {
    last += FieldCache::scan(last, layout_.separator, key);
    if (cursor.ends_field(*last) && last != cursor.at()) slot = &cache_.slot(key);
    if (slot != nullptr && FieldCache::holds(*slot, key)) {
      cells.codes.push_back(slot->code);
      return cursor.finish_field(last);
    }
  }
  std::string_view field;
  const Then then = cursor.read_field(field);
  cells.codes.push_back(key.code = cells.texts.add(field));
  // Quotes may have carried the field past where the scan stopped.
  if (slot != nullptr && cursor.at() == last + (last[0] == '\r' && last[1] == '\n' ? 2 : 1))
    *slot = key;
  return then;
}

}  // namespace shoal
