#include "shoal/table.h"

#include <algorithm>
#include <ostream>

#include "base/fail.h"
#include "base/system.h"
#include "base/text.h"
#include "io/arrow/memory_columns.h"
#include "io/csv/csv_writer.h"

namespace shoal {
namespace {

/// Copies of a table share their frame until one changes.
Frame& unshared(std::shared_ptr<Frame>& frame) {
  if (frame.use_count() > 1) frame = std::make_shared<Frame>(*frame);
  return *frame;
}

}  // namespace

Table::Table() : frame_(std::make_shared<Frame>()) {}

Table& Table::add(std::string_view name, std::span<const double> numbers) {
  const FloatMode mode;
  NumberColumn builder(name, std::ssize(numbers));
  for (const double value : numbers) builder.add(value);
  Column column = std::move(builder).finish();
  if (column.bad_cell) {
    fail("row {} of column {} is {}, beyond the limit of 1e100; use NaN for a missing value",
         column.bad_cell->row, quote(name), column.bad_cell->text);
  }
  add_column(unshared(frame_), std::move(column));
  return *this;
}

Table& Table::add(std::string_view name, std::span<const std::string> text) {
  Column column{.name = column_name(name), .kind = Column::Kind::text};
  column.codes.reserve(text.size());
  for (const std::string& value : text) column.codes.push_back(column.add_text(value));
  add_column(unshared(frame_), std::move(column));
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
