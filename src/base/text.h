#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace shoal {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr char ascii_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

bool is_ascii(std::string_view text);

/// Without the white space at either end: spaces of any width, tabs, line breaks and NULs.
std::string_view trim(std::string_view text);

std::vector<std::string> split(std::string_view text, char separator);

/// The one spelling of a text that we keep: UTF-8 in normal form C. Throws if `bytes` are not
/// UTF-8.
std::string canonical(std::string_view bytes);

/// A key under which near spellings meet: without letter case, width, spaces, `_`, `-`, `.` and a
/// leading `#`. Bytes that are not UTF-8 keep their case.
std::string fold(std::string_view text);

/// With control characters escaped, so that a terminal shows them instead of obeying them.
std::string printable(std::string_view text);

/// For messages: printable, in quotes, and cut if long.
std::string quote(std::string_view text);

/// For messages: "'a', 'b', 'c' and 5 more".
std::string quote_some(std::span<const std::string> texts, Index limit = 8);

/// For messages: "1 row", "2 rows".
std::string count_of(Index count, std::string_view noun);

/// For messages: "512 bytes", "1.5 GiB".
std::string size_in_words(Index bytes);

/// Terminal cells that `text` takes.
Index display_width(std::string_view text);

/// The value of `text` if all of it is a finite number in C's notation. Ignores the locale.
std::optional<double> parse_double(std::string_view text);

}  // namespace shoal
