#pragma once

#include "io/frame.h"

namespace shoal {

/// Drops the last row, with a warning, if it is a spreadsheet's row of totals: it is labelled so as
/// no other row is, or each of its numbers is the sum of its column.
void drop_totals_row(Frame& frame);

}  // namespace shoal
