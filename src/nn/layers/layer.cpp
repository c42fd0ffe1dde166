#include "nn/layers/layer.h"

namespace shoal {

void Pass::set_gradient(const Ops& ops, Index offset, Index outputs, Index inputs, bool with_bias,
                        const Tile& delta, const Tile& in) const {
  const Extent extent{nets, outputs, rows};
  if (row_gradients.data != nullptr)
    return ops.row_gradients(extent, inputs, with_bias, delta, in, row_gradients.from_unit(offset));
  float* bias = with_bias ? gradient + offset + outputs * inputs : nullptr;
  ops.product_gradient(extent, inputs, delta, in,
                       {gradient + offset, bias, net_stride, add_gradient});
}

Tile written_out(const Ops& ops, const Extent& extent, const Delta& delta, const Tile& spare) {
  if (delta.factors == nullptr) return delta.tile;
  ops.activate_gradient(extent, Activation::linear, spare, spare, delta);
  return spare;
}

TileStore::TileStore(const Ops& ops, Index nets, Index rows)
    : ops_(ops), nets_(nets), stride_(tile_stride(rows)) {}

Tile TileStore::make(Index units, Index nets) {
  buffers_.push_back(ops_.allocate(nets * units * stride_));
  return {buffers_.back().get(), stride_, units * stride_};
}

}  // namespace shoal
