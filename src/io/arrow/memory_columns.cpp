#include "io/arrow/memory_columns.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "io/cell.h"
#include "io/mapped_scan.h"

namespace shoal {
namespace {

/// Up to here a double holds every whole number.
constexpr double kWholeBelow = 0x1p53;

}  // namespace

std::string column_name(std::string_view name) {
  return std::string(trim(canonical(name)));
}

NumberColumn::NumberColumn(std::string_view name, Index room) : column_{.name = column_name(name)} {
  column_.numbers.reserve(room);
}

void NumberColumn::add(std::int64_t value) {
  const auto real = static_cast<double>(value);
  std::abs(real) < kWholeBelow ? add(real) : add_spelled(real, fmt::to_string(value));
}

void NumberColumn::add(std::uint64_t value) {
  const auto real = static_cast<double>(value);
  real < kWholeBelow ? add(real) : add_spelled(real, fmt::to_string(value));
}

void NumberColumn::add_digits(std::string_view digits) {
  const double real = parse_double(digits).value_or(HUGE_VAL);
  const bool loses_digits = std::abs(real) >= kWholeBelow && std::abs(real) <= Packed::kLargest;
  loses_digits ? add_spelled(real, digits) : add(real);
}

void NumberColumn::add_unusual(double value) {
  if (std::abs(value) > Packed::kLargest) {
    if (!column_.bad_cell)
      column_.bad_cell = {std::ssize(column_.numbers), fmt::format("{}", value)};
    value = std::copysign(Packed::kLargest, value);
  }
  column_.missing += std::isnan(value) ? 1 : 0;
  const bool is_long = std::abs(value) >= Packed::kExactBelow;
  if (is_long && (std::abs(value) >= kWholeBelow || value != std::floor(value))) {
    is_spelled_ = can_spell_ = false;
    column_.codes = {};
    column_.texts = {};
  }
  if (can_spell_ && (is_long || is_spelled_)) return add_spelled(value, label_of(value));
  column_.numbers.push_back(Packed::of_any(value));
}

void NumberColumn::add_spelled(double value, std::string_view digits) {
  if (can_spell_ && !std::exchange(is_spelled_, true)) {
    for (const Packed earlier : column_.numbers)
      column_.codes.push_back(column_.texts.add(label_of(earlier.value())));
  }
  if (is_spelled_) column_.codes.push_back(column_.texts.add(digits));
  column_.numbers.push_back(Packed::of_any(value));
}

void add_column(Frame& frame, Column column) {
  const Index rows = std::max<Index>(column.number_count(), std::ssize(column.codes));
  if (std::ranges::count(frame.columns, column.name, &Column::name) > 0)
    fail("the table already has a column {}", quote(column.name));
  if (!frame.columns.empty() && rows != frame.rows) {
    fail("column {} has {}, but the table has {}", quote(column.name), count_of(rows, "row"),
         frame.rows);
  }
  frame.rows = rows;
  frame.columns.push_back(std::move(column));
}

const Column& column_of(const Frame& frame, std::string_view name,
                        std::optional<Column::Kind> kind) {
  // A result's `p_CLASS` keeps the spelling of its class.
  auto found = std::ranges::find(frame.columns, name, &Column::name);
  if (found == frame.columns.end())
    found = std::ranges::find(frame.columns, column_name(name), &Column::name);
  if (found == frame.columns.end())
    fail("the table has no column {}, only {}", quote(name), quote_some(frame.names(), 20));
  if (kind && found->kind != kind)
    fail("column {} holds {}", quote(name), kind == Column::Kind::text ? "numbers" : "text");
  return *found;
}

Frame view_array(const void* values, Index value_bytes, MappedNumbers::Decoder decode,
                 std::span<const Index> shape) {
  double cells = 1;
  for (const Index size : shape) cells *= static_cast<double>(size);
  if (shape.empty() || std::ranges::min(shape) < 0 || cells >= kWholeBelow)
    fail_usage("({}) is not a valid shape for an array", fmt::join(shape, ", "));
  if (cells == 0) fail("the array is empty: its shape is {}", fmt::join(shape, "x"));

  Frame frame;
  frame.source = "the array";
  frame.rows = shape.front();
  frame.array.emplace(shape.begin() + 1, shape.end());
  const Index columns = frame.array_columns();
  frame.columns.reserve(columns);
  for (Index i = 0; i < columns; ++i) {
    frame.columns.push_back({.name = fmt::format("x{}", i),
                             .mapped = {static_cast<const char*>(values) + i * value_bytes,
                                        columns * value_bytes, frame.rows, decode}});
  }
  if (value_bytes > 1) {
    ThreadPool pool(1);
    Meter meter;
    scan_mapped(frame, MissingMarks(), pool, meter);
  }
  return frame;
}

void mask_marked_numbers(Frame& frame, const MissingMarks& marks, ThreadPool& pool, Meter& meter) {
  std::vector<double> marked;
  for (const double mark : marks.sentinels()) marked.push_back(Packed(mark).value());
  for (Column& column : frame.columns) {
    for (Packed& cell : column.numbers) {
      if (std::ranges::count(marked, cell.value()) == 0) continue;
      cell = Packed(NAN);
      ++column.missing;
    }
  }
  if (frame.mapped() != nullptr) scan_mapped(frame, marks, pool, meter);
}

}  // namespace shoal
