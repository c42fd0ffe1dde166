#pragma once

#include <span>
#include <vector>

#include "data/table/column_values.h"

namespace shoal {

/// Up to `most` of them, in order: one from each run, at a place in it that follows no period.
std::vector<Index> some_of(std::span<const Index> rows, Index most);

/// The values that some_of() the rows have, in rising order.
std::vector<double> sorted_values(const ColumnValues& column, std::span<const Index> rows,
                                  Index most);

}  // namespace shoal
