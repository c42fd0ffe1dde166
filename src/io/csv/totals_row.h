#pragma once

#include <optional>
#include <string_view>

#include "io/frame.h"

namespace shoal {

/// Whether `text` is "Total", "Sum:" or the like.
bool is_totals_label(std::string_view text);

/// A spreadsheet's row of totals among the last few rows, for the rows from `first` on. The last
/// row is one if it is labelled so as no other is, or if its numbers are their columns' sums. An
/// earlier row needs both a label and a sum. A row of means or counts is found too.
std::optional<Index> find_totals_row(const Frame& frame, Index first);

}  // namespace shoal
