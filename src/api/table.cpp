#include "shoal/table.h"

#include <algorithm>
#include <cmath>
#include <ostream>

#include "base/fail.h"
#include "base/system.h"
#include "base/text.h"
#include "io/csv_writer.h"
#include "io/frame.h"

namespace shoal {
namespace {

void add_column(std::shared_ptr<Frame>& frame, Column column, Index rows) {
  if (std::ranges::count(frame->columns, column.name, &Column::name) > 0) {
    fail("the table already has a column {}", quote(column.name));
  }
  if (!frame->columns.empty() && rows != frame->rows) {
    fail("column {} has {}, but the table has {}", quote(column.name), count_of(rows, "row"),
         frame->rows);
  }
  if (frame.use_count() > 1) frame = std::make_shared<Frame>(*frame);
  frame->rows = rows;
  frame->columns.push_back(std::move(column));
}

const Column& column_of(const Frame& frame, std::string_view name, Column::Kind kind) {
  const auto found = std::ranges::find(frame.columns, canonical(name), &Column::name);
  if (found == frame.columns.end())
    fail("the table has no column {}, only {}", quote(name), quote_some(frame.names(), 20));
  if (found->kind != kind)
    fail("column {} holds {}", quote(name), kind == Column::Kind::text ? "numbers" : "text");
  return *found;
}

}  // namespace

Table::Table() : frame_(std::make_shared<Frame>()) {}

Table& Table::add(std::string_view name, std::span<const double> numbers) {
  const FloatMode mode;
  Column column{.name = canonical(name)};
  column.numbers.reserve(numbers.size());
  for (const double value : numbers) {
    if (std::abs(value) > Packed::kLargest) {
      fail("row {} of column {} is {}, beyond the limit of 1e100; use NaN for a missing value",
           column.numbers.size(), quote(name), value);
    }
    column.missing += std::isnan(value) ? 1 : 0;
    column.numbers.push_back(Packed::of_any(value));
  }
  add_column(frame_, std::move(column), std::ssize(numbers));
  return *this;
}

Table& Table::add(std::string_view name, std::span<const std::string> text) {
  Column column{.name = canonical(name), .kind = Column::Kind::text};
  column.codes.reserve(text.size());
  for (const std::string& value : text) column.codes.push_back(column.add_text(value));
  add_column(frame_, std::move(column), std::ssize(text));
  return *this;
}

std::int64_t Table::rows() const {
  return frame_->rows;
}

std::vector<std::string> Table::names() const {
  return frame_->names();
}

std::vector<double> Table::numbers(std::string_view name) const {
  std::vector<double> values(rows());
  std::ranges::transform(column_of(*frame_, name, Column::Kind::numbers).numbers, values.begin(),
                         &Packed::value);
  return values;
}

std::vector<std::string> Table::text(std::string_view name) const {
  const Column& column = column_of(*frame_, name, Column::Kind::text);
  std::vector<std::string> values(rows());
  for (Index row = 0; row < rows(); ++row) values[row] = column.text(row);
  return values;
}

void Table::write_csv(std::ostream& out) const {
  shoal::write_csv(*frame_,
                   [&](std::string_view piece) { out.write(piece.data(), std::ssize(piece)); });
}

}  // namespace shoal
