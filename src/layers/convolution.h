#pragma once

#include "layers/activated.h"

namespace shoal {

/// activation(each filter x each window of the input + its bias).
class Convolution final : public Activated {
 public:
  Convolution(const LayerPlan& plan, TileStore& tiles, Tile input_delta, Tile sums)
      : Activated(plan, tiles, input_delta, sums) {}

 private:
  void find_sums(const Ops& ops, const Pass& pass, const Tile& sums) override {
    ops.convolve(extent(pass), plan().scan, pass.matrix_of(plan()), in(), sums);
  }

  Delta carry_back(const Ops& ops, const Pass& pass, const Tile& delta) override {
    ops.convolve_gradient(extent(pass), plan().scan, delta, in(), pass.gradient_of(plan()));
    if (input_delta().data != nullptr)
      ops.convolve_back(extent(pass), plan().scan, pass.matrix_of(plan()), delta, input_delta());
    return {input_delta()};
  }
};

}  // namespace shoal
