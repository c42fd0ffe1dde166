#pragma once

#include <functional>
#include <string_view>

#include "io/frame.h"

namespace shoal {

/// In quotes if it needs them.
void append_csv_field(std::string_view text, std::string& out);

/// Hands `frame` to `sink` in pieces, as UTF-8 CSV with commas and decimal points. A missing number
/// is an empty cell. Text that a spreadsheet would run as a formula gets an apostrophe in front.
void write_csv(const Frame& frame, const std::function<void(std::string_view)>& sink);

}  // namespace shoal
