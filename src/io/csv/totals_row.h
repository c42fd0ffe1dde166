#pragma once

#include "io/frame.h"

namespace shoal {

/// Drops a spreadsheet's row of totals, and a short footer after it, with a warning. The last row
/// is one if it is labelled so as no other is, or if its numbers are their columns' sums. An
/// earlier row needs both a label and a sum. If it `keeps` every row, it only warns.
void handle_totals_row(Frame& frame, bool keeps);

}  // namespace shoal
