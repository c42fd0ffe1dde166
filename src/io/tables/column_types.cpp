#include "io/tables/column_types.h"

#include <algorithm>

#include "base/text.h"
#include "io/csv/csv_reader.h"
#include "io/csv/csv_writer.h"
#include "io/tables/table_file.h"

namespace shoal {
namespace {

template <class Test>
bool has_text_that(const Column& column, const Test& holds) {
  for (Index code = 0; code < column.texts.size(); ++code) {
    if (holds(column.texts[code])) return true;
  }
  return false;
}

}  // namespace

std::vector<Wanted> wanted_columns(std::span<const std::string> names, const CsvRequest& request) {
  std::vector<Wanted> all(names.size(), request.skip_others ? Wanted::skipped : Wanted::unnamed);
  const ColumnFinder finder(names);
  for (const auto& [named, wanted] : {std::pair{&request.skipped, Wanted::skipped},
                                      {&request.as_found, Wanted::as_found},
                                      {&request.as_numbers, Wanted::as_numbers},
                                      {&request.as_text, Wanted::as_text}}) {
    for (const std::string& name : *named) {
      if (const auto column = finder.find(name)) all[*column] = wanted;
    }
  }
  return all;
}

bool has_numeric_codes(const Column& text) {
  return has_text_that(text, [](std::string_view cell) {
    constexpr std::size_t kExactDigits = 15;
    if (cell.starts_with('-')) cell.remove_prefix(1);
    return cell.size() > 1 && (cell.front() == '0' || cell.size() > kExactDigits) &&
           std::ranges::all_of(cell, is_digit);
  });
}

Column type_as_csv(Column text, Wanted wanted, char decimal, const CsvRequest& request,
                   ThreadPool& pool) {
  if (wanted == Wanted::as_text || text.codes.empty()) return text;
  const auto is_word = [&](std::string_view cell) { return !request.missing.in_text(cell); };
  if (wanted != Wanted::as_numbers && has_text_that(text, is_word) &&
      !has_text_that(text, is_number))
    return text;

  // With its number in front, no row is blank, a note or the same as another.
  std::string csv = "row,cell\n";
  for (Index row = 0; row < std::ssize(text.codes); ++row) {
    csv += std::to_string(row) + ',';
    append_csv_field(text.text(row), csv);
    csv += '\n';
  }
  CsvRequest own;
  own.separator = ',';
  own.decimal = request.decimal.value_or(decimal);
  own.header_line = 1;
  own.missing = request.missing;
  own.every_row = true;
  own.exact = request.exact;
  if (wanted == Wanted::as_numbers) own.as_numbers = {"cell"};
  Meter meter;
  Frame frame =
      read_csv(HeldBytes::of(std::move(csv)).open("column " + quote(text.name)), own, pool, meter);
  Column& typed = frame.columns.back();
  if (typed.kind == Column::Kind::text || frame.rows != std::ssize(text.codes)) return text;
  typed.name = text.name;
  return std::move(typed);
}

void spell_numbers(Column& column) {
  Column text{.name = column.name, .kind = Column::Kind::text};
  text.codes.reserve(column.number_count());
  for (Index row = 0; row < column.number_count(); ++row)
    text.codes.push_back(text.texts.add(label_of(column.exact_number(row))));
  column = std::move(text);
}

}  // namespace shoal
