#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace shoal {

/// Numbers distinct texts in the order in which they first appear. The texts lie end to end in one
/// block, so a column of unique text costs little more than its bytes.
class Dictionary {
 public:
  using Code = std::uint32_t;

  /// The code of `text`, which is added if new.
  Code add(std::string_view text);
  [[nodiscard]] std::optional<Code> find(std::string_view text) const;

  /// A hint that `text` will be added kLookAhead calls from now. A large table misses the cache
  /// on every call, and this lets the misses overlap.
  void prefetch(std::string_view text) const;
  static constexpr Index kLookAhead = 12;

  /// Keeps its memory.
  void clear();

  /// Valid until the next add().
  std::string_view operator[](Index code) const {
    return std::string_view(bytes_).substr(ends_[code], ends_[code + 1] - ends_[code]);
  }
  /// All the texts, end to end.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] Index size() const { return std::ssize(ends_) - 1; }

 private:
  static constexpr Code kFree = ~Code{0};
  struct Slot {
    Code code = kFree;
    std::uint32_t hash = 0;
  };

  /// The slot that holds `text`, or else the free one where it belongs.
  [[nodiscard]] std::size_t probe(std::string_view text, std::uint32_t hash) const;
  void grow();

  std::string bytes_;
  std::vector<std::size_t> ends_{0};
  std::vector<Slot> slots_{8};
};

}  // namespace shoal
