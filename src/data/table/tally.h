#pragma once

#include <span>

#include "data/table/columns.h"
#include "data/table/schema.h"

// A tally stands for a table that is too large to hold. It has each column's distinct values with
// their counts, in a form from which infer_schema() gives that table's schema.

namespace shoal {

/// Each of `columns` has two: the values of a column of the table, and how many cells hold each. Of
/// numbers that are not labels, it is enough to have the least, in order, and any missing ones.
Frame make_tally(std::span<const Frame> columns);

/// Gives the numbers and dates of a schema that came from `tally` their counts of missing cells.
void count_missing(Columns& tally, Schema& schema);

}  // namespace shoal
