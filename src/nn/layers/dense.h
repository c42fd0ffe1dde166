#pragma once

#include "nn/layers/activated.h"

namespace shoal {

/// activation(weights x input + bias).
class Dense final : public Activated {
 public:
  Dense(const LayerConfig& config, TileStore& tiles, Tile input_delta)
      : Activated(config, tiles, input_delta) {}

 private:
  [[nodiscard]] bool is_binned(const Pass& pass) const {
    return pass.bins != nullptr && config().offset == 0;
  }

  void forward_sums(const Ops& ops, const Pass& pass, const Tile& sums) override {
    if (is_binned(pass)) {
      return pass.binned_ops->binned_product(extent(pass), *pass.bins, pass.matrix_of(config()),
                                             pass.first_is_transposed, in(), sums);
    }
    ops.product(extent(pass), config().inputs, pass.matrix_of(config()), in(), sums);
  }

  Delta backward_sums(const Ops& ops, const Pass& pass, const Tile& delta) override {
    const LayerConfig& layer = config();
    if (is_binned(pass)) {
      pass.binned_ops->binned_gradient(extent(pass), *pass.bins, delta, in(),
                                       pass.gradient_of(layer), pass.first_is_transposed);
      return {};
    }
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
