#include "layers/layer.h"

#include "plan/train_state.h"

namespace shoal {

// An odd number of cache lines from unit to unit spreads a column of the tile over all cache sets.
TileStore::TileStore(const Ops& ops, Index nets, Index rows)
    : ops_(ops), nets_(nets), stride_((ceil_div(rows, kVectorPad) | 1) * kVectorPad) {}

Tile TileStore::make(Index units, Index nets) {
  buffers_.push_back(ops_.allocate(nets * units * stride_));
  return {buffers_.back().get(), stride_, units * stride_};
}

}  // namespace shoal
