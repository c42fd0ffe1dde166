#include "backend/gpu/chunk_tallies.h"

#include <algorithm>
#include <utility>

namespace shoal {

void ChunkTallies::begin(Index count) {
  count_ = count;
  is_used_ = false;
}

Index ChunkTallies::plan_rounds(Index chunks) {
  if (!std::exchange(is_used_, true)) tallies_.zeros(count_);
  planned_chunks_ = std::max(planned_chunks_, chunks);
  // Each round makes one more chunk exact. Short sequences say little about much longer ones.
  const Index most = std::min(most_rounds_, chunks - 1);
  return chunks > 2 * known_chunks_ ? most : std::min(most, rounds_);
}

std::vector<ChunkStats> ChunkTallies::collect() {
  if (!std::exchange(is_used_, false)) return std::vector<ChunkStats>(count_);
  known_chunks_ = planned_chunks_;
  std::vector<ChunkStats> stats;
  for (const order::Tally& own : tallies_.download(count_)) {
    stats.push_back({own.passes, own.iterations, own.fallbacks, own.depth});
    rounds_ = std::max<Index>(rounds_, own.most_iterations - 1);
  }
  return stats;
}

}  // namespace shoal
