#pragma once

#include "nn/layers/activated.h"

namespace shoal {

/// activation(each filter x each window of the input + its bias).
class Convolution final : public Activated {
 public:
  Convolution(const LayerConfig& arch, TileStore& tiles, Tile input_delta, Tile sums)
      : Activated(arch, tiles, input_delta, sums) {}

 private:
  void find_sums(const Ops& ops, const Pass& pass, const Tile& sums) override {
    ops.convolve(extent(pass), arch().scan, pass.matrix_of(arch()), in(), sums);
  }

  Delta carry_back(const Ops& ops, const Pass& pass, const Tile& delta) override {
    ops.convolve_gradient(extent(pass), arch().scan, delta, in(), pass.gradient_of(arch()));
    if (input_delta().data != nullptr)
      ops.convolve_back(extent(pass), arch().scan, pass.matrix_of(arch()), delta, input_delta());
    return {input_delta()};
  }
};

}  // namespace shoal
