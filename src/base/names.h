#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {

/// The spellings of an enumeration's values, in their order, for options and files.
template <class Enum, std::size_t Count>
struct Names {
  std::string_view what;  ///< What a message calls one value: "activation".
  std::array<std::string_view, Count> spellings;

  constexpr std::string_view operator[](Enum value) const {
    return spellings.at(static_cast<std::size_t>(value));
  }

  /// Throws a UsageError that lists the spellings if `text` is none of them.
  [[nodiscard]] Enum parse(std::string_view text) const {
    for (std::size_t i = 0; i < Count; ++i) {
      if (spellings[i] == text) return static_cast<Enum>(i);
    }
    fail_usage("unknown {} {}; use one of {}", what, quote(text), fmt::join(spellings, ", "));
  }
};

}  // namespace shoal
