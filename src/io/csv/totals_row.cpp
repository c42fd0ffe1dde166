#include "io/csv/totals_row.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/text.h"

namespace shoal {
namespace {

bool has_label(const Column& column, Index row) {
  if (column.bad_cell) return column.bad_cell->row == row && is_totals_label(column.bad_cell->text);
  return column.kind == Column::Kind::text && is_totals_label(column.text(row)) &&
         column.first_row(column.codes[row]) == row;
}

bool has_number(const Column& column, Index row) {
  return !column.numbers.empty() && !std::isnan(column.numbers[row].value());
}

bool has_sum(const Column& column, Index first, Index row) {
  constexpr Index kLeastTerms = 5;  // Fewer could add up by chance.
  if (!has_number(column, row) || std::abs(column.numbers[row].value()) <= 1) return false;
  double sum = 0;
  Index terms = 0;
  for (const Packed cell : std::span(column.numbers).subspan(first, row - first)) {
    if (!(std::abs(cell.value()) > 0)) continue;
    sum += cell.value();
    ++terms;
  }
  return terms >= kLeastTerms && std::abs(sum / column.numbers[row].value() - 1) <= 1e-5;
}

bool is_total(const Frame& frame, Index first, Index row) {
  const auto any = [&](auto holds) {
    return std::ranges::any_of(frame.columns,
                               [&](const Column& column) { return holds(column, row); });
  };
  const auto sums = [&](const Column& column, Index at) { return has_sum(column, first, at); };
  if (row + 1 < frame.rows) return any(has_label) && any(sums);
  const auto breaks_sum = [&](const Column& column, Index at) {
    return has_number(column, at) && !sums(column, at);
  };
  return any(has_label) || (any(has_number) && !any(breaks_sum));
}

}  // namespace

bool is_totals_label(std::string_view text) {
  std::string key = fold(text);
  if (key.ends_with(':')) key.pop_back();
  return key == "total" || key == "totals" || key == "grandtotal" || key == "sum";
}

std::optional<Index> find_totals_row(const Frame& frame, Index first) {
  constexpr Index kLongestFooter = 10;
  for (Index row = std::max(first + 2, frame.rows - kLongestFooter); row < frame.rows; ++row) {
    if (is_total(frame, first, row)) return row;
  }
  return std::nullopt;
}

}  // namespace shoal
