#pragma once

#include "nn/layers/activated.h"

namespace shoal {

/// activation(gain x the input, standardised over all the units of its row, + bias).
class LayerNorm final : public Activated {
 public:
  LayerNorm(const LayerConfig& config, TileStore& tiles, Tile input_delta)
      : Activated(config, tiles, input_delta), moments_(tiles.make(2)) {}

 private:
  void forward_sums(const Ops& ops, const Pass& pass, const Tile& sums) override {
    ops.normalize(extent(pass), pass.matrix_of(config()), in(), moments_, sums);
  }

  Delta backward_sums(const Ops& ops, const Pass& pass, const Tile& delta) override {
    ops.normalize_gradient(extent(pass), pass.matrix_of(config()), delta, in(), moments_,
                           pass.gradient_of(config()), input_delta());
    return {input_delta()};
  }

  Tile moments_;
};

}  // namespace shoal
