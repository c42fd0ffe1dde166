#pragma once

#include "nn/layers/activated.h"

namespace shoal {

/// activation(each filter x each window of the input + its bias).
class Convolution final : public Activated {
 public:
  Convolution(const LayerConfig& config, TileStore& tiles, Tile input_delta, Tile sums)
      : Activated(config, tiles, input_delta, sums) {}

 private:
  void forward_sums(const Ops& ops, const Pass& pass, const Tile& sums) override {
    ops.convolve(extent(pass), config().scan, pass.matrix_of(config()), in(), sums);
  }

  Delta backward_sums(const Ops& ops, const Pass& pass, const Tile& delta) override {
    ops.convolve_gradient(extent(pass), config().scan, delta, in(), pass.gradient_of(config()));
    if (input_delta().data != nullptr)
      ops.convolve_back(extent(pass), config().scan, pass.matrix_of(config()), delta,
                        input_delta());
    return {input_delta()};
  }
};

}  // namespace shoal
