#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "backend/gpu/gpu.h"

namespace shoal {

/// Arrays of floats in one buffer that grows, so that a kernel can reach thousands by their
/// offsets.
class Arena {
 public:
  /// Its floats are free again when it is destroyed, which must be before the arena is.
  struct Region : std::enable_shared_from_this<Region> {
    Region(Arena& arena, Index offset, Index size) : arena(arena), offset(offset), size(size) {
      arena.used_ += size;
    }
    ~Region() { arena.release(offset, size); }
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;

    Arena& arena;
    Index offset;
    Index size;
    // For WeightStore: the first rounds of moves that may read it, and that may write it.
    Index readable = 0;
    Index writable = 0;
  };

  Arena(Gpu& gpu, Index most_floats);

  /// Null if there is no room. Any thread may call it; it does not touch the device.
  std::shared_ptr<Region> reserve(Index floats);

  /// Grows the buffer if it must, which moves it. One thread at a time may call it and use the
  /// result.
  float* data();

  /// In all regions.
  [[nodiscard]] Index used() const { return used_; }
  [[nodiscard]] bool covers(const Region& region) const {
    return region.offset + region.size <= size_;
  }
  /// Reserves nothing more beyond the buffer as it is.
  void stop_growing();

 private:
  void release(Index offset, Index size);
  void add_gap(Index offset, Index size);
  void remove_gap(Index offset, Index size);

  Gpu& gpu_;
  std::shared_ptr<void> block_;
  std::atomic<Index> size_{0};
  std::atomic<Index> used_{0};

  std::mutex mutex_;  ///< For the rest.
  Index most_;
  Index end_ = 0;
  std::map<Index, Index> gaps_;                ///< Sizes by offset, before `end_`.
  std::set<std::pair<Index, Index>> by_size_;  ///< The same as size and offset.
};

}  // namespace shoal
