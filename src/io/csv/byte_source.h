#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/index.h"

namespace shoal {

/// Bytes that are read once, from their start.
struct ByteSource {
  std::string name;  ///< What messages call it.
  /// Puts the next bytes at the front of `room` and returns how many there are, or 0 at the end.
  /// It may throw. Any thread may call it, but only one at a time.
  std::function<std::size_t(std::span<char> room)> read;
  std::optional<Index> size{};  ///< If known, for progress and to reserve memory.
  /// How much of `size` has been read. Needed only if that is not what read() has given.
  std::function<Index()> position{};
  std::string packaging{};  ///< For the summary, such as "gzip".
};

/// A file or pipe, read through zlib, which decompresses it if it is gzip. The path "-" is standard
/// input. Reading throws if gzip data is cut off or damaged.
ByteSource open_bytes(const std::string& path);

}  // namespace shoal
