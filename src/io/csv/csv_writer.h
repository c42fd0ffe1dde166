#pragma once

#include <functional>
#include <string_view>

#include "io/frame.h"

namespace shoal {

/// In quotes if it needs them.
void append_csv_field(std::string_view text, std::string& out);

/// The same for a file: text that a spreadsheet would run as a formula gets an apostrophe in front.
void append_csv_text(std::string_view text, std::string& out);

/// With every bit if the column has them, and otherwise as format_number() does. Empty if missing.
std::string spell_number(const Column& column, Index row);

/// Hands `frame` to `sink` in pieces, as UTF-8 CSV with decimal points. `separator` is a comma or a
/// tab. Numbers go through spell_number(), and names and text through append_csv_text().
void write_csv(const Frame& frame, const std::function<void(std::string_view)>& sink,
               char separator = ',');

/// The same, compressed with gzip.
void write_gzip_csv(const Frame& frame, const std::function<void(std::string_view)>& sink,
                    char separator);

}  // namespace shoal
