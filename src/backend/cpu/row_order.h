#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "base/random.h"

namespace shoal {

/// A window that slides over the order in which rows are taken, and can see beyond the current
/// tile.
class RowOrder {
 public:
  /// In the order of `shuffle`, or as they are if that is null.
  RowOrder(const Permutation* shuffle, Index end) : shuffle_(shuffle), end_(end) {}

  /// The rows at up to `count` positions from `first`, which may only rise from call to call.
  std::span<const Index> read(Index first, Index count) {
    count = std::min(count, end_ - first);
    if (first + count > first_ + size_) {
      first_ = first;
      size_ = std::min<Index>(std::ssize(window_), end_ - first);
      if (shuffle_ != nullptr) {
        shuffle_->read(first, size_, window_.data());
      } else {
        std::iota(window_.begin(), window_.begin() + size_, first);
      }
    }
    return std::span(window_).subspan(first - first_, count);
  }

 private:
  const Permutation* shuffle_;
  Index end_;
  Index first_ = 0;
  Index size_ = 0;
  std::array<Index, 2048> window_;
};

}  // namespace shoal
