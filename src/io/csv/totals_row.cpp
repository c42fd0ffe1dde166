#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/format.h>

#include "base/text.h"
#include "io/csv/csv_reader.h"

namespace shoal {
namespace {

bool is_label(std::string_view text) {
  std::string key = fold(text);
  if (key.ends_with(':')) key.pop_back();
  return key == "total" || key == "totals" || key == "grandtotal" || key == "sum";
}

bool has_label(const Column& column, Index row) {
  if (column.bad_cell) return column.bad_cell->row == row && is_label(column.bad_cell->text);
  return column.kind == Column::Kind::text && is_label(column.text(row)) &&
         column.first_row(column.codes[row]) == row;
}

bool has_number(const Column& column, Index row) {
  return !column.numbers.empty() && !std::isnan(column.numbers[row].value());
}

bool has_sum(const Column& column, Index row) {
  constexpr Index kLeastTerms = 5;  // Fewer could add up by chance.
  if (!has_number(column, row) || std::abs(column.numbers[row].value()) <= 1) return false;
  double sum = 0;
  Index terms = 0;
  for (const Packed cell : std::span(column.numbers).first(row)) {
    if (!(std::abs(cell.value()) > 0)) continue;
    sum += cell.value();
    ++terms;
  }
  return terms >= kLeastTerms && std::abs(sum / column.numbers[row].value() - 1) <= 1e-5;
}

bool is_total(const Frame& frame, Index row) {
  const auto any = [&](auto holds) {
    return std::ranges::any_of(frame.columns,
                               [&](const Column& column) { return holds(column, row); });
  };
  if (row + 1 < frame.rows) return any(has_label) && any(has_sum);
  const auto breaks_sum = [](const Column& column, Index at) {
    return has_number(column, at) && !has_sum(column, at);
  };
  return any(has_label) || (any(has_number) && !any(breaks_sum));
}

}  // namespace

void handle_totals_row(Frame& frame, bool keeps) {
  constexpr Index kLongestFooter = 10;
  for (Index row = std::max<Index>(2, frame.rows - kLongestFooter); row < frame.rows; ++row) {
    if (!is_total(frame, row)) continue;
    if (keeps) {
      return frame.warnings.push_back(
          fmt::format("{}, {}: this looks like a row of totals, but is treated as an ordinary row",
                      frame.source, frame.place(row)));
    }
    const Index after = frame.rows - row - 1;
    frame.warnings.push_back(frame.source + ": a row of totals at the end was left out" +
                             (after > 0 ? ", and " + count_of(after, "row") + " after it" : ""));
    return frame.truncate(row);
  }
}

}  // namespace shoal
