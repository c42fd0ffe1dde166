#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "io/frame.h"

namespace shoal {

/// What is wrong with one row, while the others can still be used.
struct RowError {
  Index row = 0;
  std::string cause;
};

/// "\n  line 3: why\n  line 9: why\n  and 5 more", to end a message with.
inline std::string list_row_errors(const Frame& frame, std::span<const RowError> row_errors) {
  constexpr Index kMostListed = 10;
  std::string text;
  for (const RowError& error :
       row_errors.first(std::min<Index>(std::ssize(row_errors), kMostListed)))
    text += fmt::format("\n  {}: {}", frame.place(error.row), error.cause);
  if (std::ssize(row_errors) > kMostListed)
    text += fmt::format("\n  and {} more", std::ssize(row_errors) - kMostListed);
  return text;
}

}  // namespace shoal
