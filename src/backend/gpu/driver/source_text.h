#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/text.h"

namespace shoal {

constexpr bool is_name_letter(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Where the next identifier that begins with `prefix` starts, or npos.
inline std::size_t find_name(std::string_view source, std::string_view prefix, std::size_t from) {
  std::size_t at = source.find(prefix, from);
  while (at != std::string_view::npos && at > 0 && is_name_letter(source[at - 1])) {
    at = source.find(prefix, at + 1);
  }
  return at;
}

/// With spaces in place of its comments, whose line breaks stay.
inline std::string without_comments(std::string source) {
  for (std::size_t at = 0; (at = source.find('/', at)) != std::string::npos; ++at) {
    if (source[at + 1] != '/' && source[at + 1] != '*') continue;
    const std::string_view close = source[at + 1] == '/' ? "\n" : "*/";
    const std::size_t end = std::min(source.find(close, at + 2), source.size()) + close.size();
    for (std::size_t i = at; i < std::min(end, source.size()); ++i) {
      if (source[i] != '\n') source[i] = ' ';
    }
  }
  return source;
}

}  // namespace shoal
