#include "io/csv/totals_row.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/text.h"
#include "io/cell.h"

namespace shoal {
namespace {

constexpr Index kLeastTerms = 5;  // Fewer could add up by chance.

/// The row's text in this column, if no earlier row has it.
std::string_view new_text(const Column& column, Index row) {
  if (column.bad_cell && column.bad_cell->row == row) return column.bad_cell->text;
  if (column.kind != Column::Kind::text || column.first_row(column.codes[row]) != row) return {};
  return column.text(row);
}

bool is_labelled(const Column& column, Index row, bool (*is_label)(std::string_view)) {
  const bool may_be = column.kind != Column::Kind::text || is_label(column.text(row));
  return may_be && is_label(new_text(column, row));
}

bool has_label(const Column& column, Index row) {
  return is_labelled(column, row, is_totals_label);
}

bool is_statistic_label(std::string_view text) {
  const std::string key = fold(text.substr(0, text.find_last_not_of(':') + 1));
  return key == "average" || key == "avg" || key == "mean" || key == "count";
}

bool has_number(const Column& column, Index row) {
  return !column.numbers.empty() && !std::isnan(column.numbers[row].value());
}

bool has_sum(const Column& column, Index first, Index row) {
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

/// Whether the cell is the first empty one of its column.
bool has_first_gap(const Column& column, Index row) {
  if (column.kind == Column::Kind::text)
    return column.text(row).empty() && column.first_row(column.codes[row]) == row;
  if (column.numbers.empty() || has_number(column, row) || !new_text(column, row).empty())
    return false;
  return std::ranges::none_of(std::span(column.numbers).first(row),
                              [](Packed cell) { return std::isnan(cell.value()); });
}

/// Whether the cell is the mean of those above it, to four digits or more, or else their count.
bool has_statistic(const Column& column, Index first, Index row, bool or_count) {
  double sum = 0;
  double terms = 0;
  for (const Packed cell : std::span(column.numbers).subspan(first, row - first)) {
    if (std::isnan(cell.value())) continue;
    sum += cell.value();
    ++terms;
  }
  const double value = column.numbers[row].value();
  if (terms < kLeastTerms) return false;
  if (value == terms) return or_count;
  const std::string digits = format_number(std::abs(value));
  const std::size_t point = digits.find('.');
  if (point == digits.npos || digits.size() < 5) return or_count && value == sum / terms;
  const auto decimals = static_cast<double>(std::min<std::size_t>(digits.size() - point - 1, 6));
  return std::abs(value - sum / terms) <= 0.501 * std::pow(10, -decimals);
}

/// A row of means or counts shows two of three signs: its label, its numbers, and a gap in a column
/// that had none. So does a row of totals whose formulas were saved as zeros, with no label.
bool is_statistic(const Frame& frame, Index first, Index row) {
  const auto any = [&](auto holds) {
    return std::ranges::any_of(frame.columns,
                               [&](const Column& column) { return holds(column, row); });
  };
  const bool label = any(
      [](const Column& column, Index at) { return is_labelled(column, at, is_statistic_label); });
  const bool last = row + 1 == frame.rows;
  if ((!label && !last) || !any(has_number)) return false;
  const bool gap = last && any(has_first_gap);
  if (label == gap) return label;
  if (!any([&](const Column& column, Index at) {
        return has_number(column, at) && !has_statistic(column, first, at, label);
      }))
    return true;
  const auto has_content = [](const Column& column, Index at) {
    if (column.kind == Column::Kind::text) return !column.text(at).empty();
    return column.numbers.empty() || column.numbers[at].value() != 0;
  };
  const auto has_first_zero = [](const Column& column, Index at) {
    return has_number(column, at) &&
           std::ranges::none_of(std::span(column.numbers).first(at),
                                [](Packed cell) { return cell.value() == 0; });
  };
  return gap && row - first >= kLeastTerms && !any(has_content) && any(has_first_zero);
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
    if (is_total(frame, first, row) || is_statistic(frame, first, row)) return row;
  }
  return std::nullopt;
}

}  // namespace shoal
