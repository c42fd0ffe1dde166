#pragma once

#include <string>

#include <fmt/format.h>

#include "base/index.h"

namespace shoal {

/// For messages: "512 bytes", "1.5 GiB".
inline std::string size_in_words(Index bytes) {
  auto value = static_cast<double>(bytes);
  const char* unit = "bytes";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (value < 1024) break;
    value /= 1024;
    unit = larger;
  }
  return fmt::format("{:.4g} {}", value, unit);
}

}  // namespace shoal
