#pragma once

#include <string>
#include <string_view>

namespace shoal {

/// A pattern for matching_paths() that matches this path alone.
inline std::string literal_pattern(std::string_view path) {
  std::string pattern;
  for (const char c : path) {
    if (std::string_view("\\*?[]{},").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace shoal
