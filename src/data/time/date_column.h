#pragma once

#include <optional>
#include <vector>

#include "data/table/columns.h"
#include "io/dates/dates.h"

namespace shoal {

struct DateColumn {
  std::vector<double> days;        ///< For each of the column's texts; NaN for missing.
  std::optional<DateOrder> order;  ///< Unless all orders read it alike.
};

struct MomentColumn {
  std::vector<std::optional<Moment>> moments;  ///< For each text; none if missing or unused.
  std::optional<DateOrder> order;              ///< Unless all orders read it alike.
};

/// A date's input for a cycle of `period` days: its sine, or after one quarter turn its cosine.
double date_wave(double day, double period, double quarter_turns);

/// Whether most of a text column's values are dates.
bool holds_dates(const Column& column, const MissingMarks& missing);

/// Reads all dates in one order: `order` if given, else the only one that fits them all. Throws
/// for a cell that is no date, and for 01/02/2020 with nothing to settle it.
DateColumn read_dates(const Column& column, const Columns& table, std::optional<DateOrder> order);

/// As read_dates(), but exact. Also throws for Jan-20 where it could as well be 20 January.
MomentColumn read_moments(const Column& column, const Columns& table,
                          std::optional<DateOrder> order, DateUse use);

}  // namespace shoal
