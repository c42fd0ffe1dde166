#pragma once

#include <cstdint>
#include <vector>

#include "backend/gpu/scratch.h"
#include "nn/chunk_stats.h"

namespace shoal {

namespace order {

using i64 = std::int64_t;

#include "backend/gpu/kernels/runs.cl"

}  // namespace order

/// Counts on the device what the chunks of long sequences take, so that no pass waits for the host.
/// It also learns from those counts how many rounds of corrections are worth their launches.
class ChunkTallies {
 public:
  ChunkTallies(Gpu& gpu, Index most_rounds) : tallies_(gpu), most_rounds_(most_rounds) {}

  /// The passes until collect() add to so many tallies.
  void begin(Index count);
  /// Says which of them each net of the next passes adds to.
  void assign(std::vector<int> owners) { owners_ = std::move(owners); }
  [[nodiscard]] int owner(Index net) const { return owners_[net]; }

  /// For a pass whose longest sequence has so many chunks: the rounds to queue with the chunks side
  /// by side. One work-group takes any further rounds of a sequence, slowly but to the same bits.
  Index plan_rounds(Index chunks);
  /// Null until a pass has been planned.
  [[nodiscard]] order::Tally* data() const { return is_used_ ? tallies_.data() : nullptr; }

  /// One for each tally. It waits for the device if any pass had chunks.
  std::vector<ChunkStats> collect();

 private:
  Scratch<order::Tally> tallies_;
  Index most_rounds_;
  Index count_ = 0;
  bool is_used_ = false;
  std::vector<int> owners_;
  Index planned_chunks_ = 0;  ///< The most of any pass,
  Index known_chunks_ = 0;    ///< and of any that has been collected.
  Index rounds_ = 1;          ///< The most that those needed.
};

}  // namespace shoal
