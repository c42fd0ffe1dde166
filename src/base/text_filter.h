#pragma once

#include <atomic>
#include <string>
#include <string_view>

// All of a user's text enters messages through printable(). The C interface marks it there, to tell
// it later from the library's own words.

namespace shoal {

/// Unless it is null, printable() passes its result through this.
inline std::atomic<std::string (*)(std::string)> printable_filter{nullptr};

/// What that filter may add: Unicode's invisible separator.
constexpr std::string_view kUserTextMark = "\u2063";

inline std::string without_marks(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find(kUserTextMark)) != std::string_view::npos;) {
    plain += text.substr(0, at);
    text.remove_prefix(at + kUserTextMark.size());
  }
  return plain.append(text);
}

}  // namespace shoal
