#pragma once

#include <functional>
#include <string_view>

#include "io/frame.h"

namespace shoal {

/// In quotes if it needs them.
void append_csv_field(std::string_view text, std::string& out);

/// The same for a file: text that a spreadsheet would run as a formula gets an apostrophe in front.
void append_csv_text(std::string_view text, std::string& out);

/// Hands `frame` to `sink` in pieces, as UTF-8 CSV with commas and decimal points. A missing number
/// is an empty cell. Names and text go through append_csv_text().
void write_csv(const Frame& frame, const std::function<void(std::string_view)>& sink);

}  // namespace shoal
