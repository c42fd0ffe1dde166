#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "base/fail.h"
#include "io/frame.h"

namespace shoal {

/// What is wrong with one row, which spares the others.
struct Flaw {
  Index row = 0;
  std::string cause;
};

/// "\n  line 3: why\n  line 9: why\n  and 5 more", to end a message with.
inline std::string list_flaws(const Frame& frame, std::span<const Flaw> flaws) {
  constexpr Index kMostListed = 10;
  std::string text;
  for (const Flaw& flaw : flaws.first(std::min(std::ssize(flaws), kMostListed)))
    text += fmt::format("\n  {}: {}", frame.place(flaw.row), flaw.cause);
  if (std::ssize(flaws) > kMostListed)
    text += fmt::format("\n  and {} more", std::ssize(flaws) - kMostListed);
  return text;
}

}  // namespace shoal
