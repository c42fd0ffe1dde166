#include "layers/layer.h"

#include "plan/train_state.h"

namespace shoal {

TileStore::TileStore(const Ops& ops, Index nets, Index rows)
    : ops_(ops), nets_(nets), stride_(round_up(rows, kVectorPad)) {
  // At such strides, a walk down the units would crowd into a few cache sets.
  if (stride_ % 128 == 0) stride_ += kVectorPad;
}

Tile TileStore::make(Index units, Index nets) {
  buffers_.push_back(ops_.allocate(nets * units * stride_));
  return {buffers_.back().get(), stride_, units * stride_};
}

}  // namespace shoal
