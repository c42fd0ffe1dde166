#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "backend/gpu/gpu.h"
#include "backend/gpu/nets/free_ranges.h"
#include "base/sharded.h"

namespace shoal {

/// Arrays of floats in one buffer that grows, so that a kernel can reach thousands by their
/// offsets. A thread takes room for several at a time, and hands them out by itself.
class Arena {
 public:
  /// Its floats are free again when it is destroyed, which must be before the arena is.
  struct Region : std::enable_shared_from_this<Region> {
    Region(Arena& arena, Index offset, Index size) : arena(arena), offset(offset), size(size) {}
    ~Region() { arena.release(*this); }
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;

    Arena& arena;
    Index offset;
    Index size;
    std::size_t shard = thread_number();
    // For WeightStore: the first rounds of moves that may read it, and that may write it.
    std::atomic<Index> readable{0};
    std::atomic<Index> writable{0};
  };

  Arena(Gpu& gpu, Index most_floats);

  /// Null if there is no room. Any thread may call it; it does not touch the device.
  std::shared_ptr<Region> reserve(Index floats);

  /// Grows the buffer if it must, which moves it. One thread at a time may call it and use the
  /// result.
  float* data();

  /// In all regions, and in what threads have taken for more.
  [[nodiscard]] Index used() const { return used_; }
  [[nodiscard]] bool covers(const Region& region) const {
    return region.offset + region.size <= size_;
  }
  /// Reserves nothing more beyond the buffer as it is.
  void stop_growing();

 private:
  void release(const Region& region);
  // Between the threads and the common room.
  std::optional<Index> take(Index size);
  void give_back(FreeRanges::Range range);
  void collect_from_threads();

  Gpu& gpu_;
  std::shared_ptr<void> block_;
  std::atomic<Index> size_{0};
  std::atomic<Index> used_{0};

  Sharded<FreeRanges> of_threads_;

  std::mutex mutex_;  ///< For the rest.
  Index most_;
  Index end_ = 0;
  Index highest_end_ = 0;  ///< Work may still be queued for a region that is gone.
  FreeRanges common_;      ///< Before `end_`.
};

}  // namespace shoal
