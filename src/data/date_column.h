#pragma once

#include <optional>
#include <vector>

#include "data/columns.h"
#include "io/dates.h"

namespace shoal {

struct DateColumn {
  std::vector<double> days;        ///< For each of the column's texts; NaN for missing.
  std::optional<DateOrder> order;  ///< Unless all orders read it alike.
};

/// Whether most of a text column's values are dates.
bool holds_dates(const Column& column, const MissingMarks& missing);

/// Reads all dates in one order: `order` if given, else the only one that fits them all. Throws
/// for a cell that is no date, and for 01/02/2020 with nothing to settle it.
DateColumn read_dates(const Column& column, const Columns& table, std::optional<DateOrder> order);

}  // namespace shoal
