#include "io/totals_row.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/text.h"

namespace shoal {
namespace {

bool is_label(std::string_view text) {
  std::string key = fold(text);
  if (key.ends_with(':')) key.pop_back();
  return key == "total" || key == "totals" || key == "grandtotal" || key == "sum";
}

bool ends_in_label(const Column& column, Index last) {
  if (column.bad_cell) return column.bad_cell->row == last && is_label(column.bad_cell->text);
  return column.kind == Column::Kind::text && is_label(column.text(last)) &&
         column.first_row(column.codes[last]) == last;
}

bool ends_in_number(const Column& column) {
  return !column.numbers.empty() && !std::isnan(column.numbers.back().value());
}

bool ends_in_sum(const Column& column) {
  constexpr Index kLeastTerms = 5;  // Fewer could add up by chance.
  double sum = 0;
  Index terms = 0;
  for (const Packed cell : std::span(column.numbers).first(column.numbers.size() - 1)) {
    if (!(std::abs(cell.value()) > 0)) continue;
    sum += cell.value();
    ++terms;
  }
  const double last = column.numbers.back().value();
  return terms >= kLeastTerms && std::abs(last) > 1 &&
         std::abs(sum - last) <= 1e-5 * std::abs(last);
}

}  // namespace

void drop_totals_row(Frame& frame) {
  const Index last = frame.rows - 1;
  const bool labelled =
      std::ranges::any_of(frame.columns, [&](const Column& c) { return ends_in_label(c, last); });
  const bool sums = std::ranges::any_of(frame.columns, ends_in_number) &&
                    std::ranges::all_of(frame.columns, [](const Column& c) {
                      return !ends_in_number(c) || ends_in_sum(c);
                    });
  if (last < 2 || !(labelled || sums)) return;
  frame.warnings.push_back(frame.source + ": the last row is a total, and was left out");
  frame.rows = last;
  for (Column& column : frame.columns) {
    if (column.kind == Column::Kind::text) column.codes.pop_back();
    if (column.kind == Column::Kind::numbers) {
      column.missing -= ends_in_number(column) ? 0 : 1;
      column.numbers.pop_back();
    }
    if (column.bad_cell && column.bad_cell->row == last) column.bad_cell.reset();
  }
}

}  // namespace shoal
