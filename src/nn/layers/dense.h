#pragma once

#include "nn/layers/activated.h"

namespace shoal {

/// activation(weights x input + bias).
class Dense final : public Activated {
 public:
  Dense(const LayerConfig& config, TileStore& tiles, Tile input_delta)
      : Activated(config, tiles, input_delta) {}

 private:
  void forward_sums(const Ops& ops, const Pass& pass, const Tile& sums) override {
    ops.product(extent(pass), config().inputs, pass.matrix_of(config()), in(), sums);
  }

  Delta backward_sums(const Ops& ops, const Pass& pass, const Tile& delta) override {
    const LayerConfig& layer = config();
    pass.set_gradient(ops, layer.offset, layer.outputs, layer.inputs, true, delta, in());
    const float* weights = pass.weights + layer.offset;
    if (layer.outputs == 1) return {{delta.data, 0, delta.net_stride}, weights, pass.net_stride};
    if (input_delta().data != nullptr) {
      const Matrix transpose{weights, 1, layer.inputs, pass.net_stride};
      ops.product(extent(pass).with_units(layer.inputs), layer.outputs, transpose, delta,
                  input_delta());
    }
    return {input_delta()};
  }
};

}  // namespace shoal
