#pragma once

#include "nn/layers/activated.h"

namespace shoal {

/// The largest value, or the mean, in each window of each channel. backward() does not read the
/// input, so `input_delta` may be the tile that held it.
class Pool final : public Activated {
 public:
  Pool(const LayerConfig& config, TileStore& tiles, Tile input_delta)
      : Activated(config, tiles, input_delta),
        choices_(config.kind == LayerKind::max_pool ? tiles.make(config.outputs) : Tile{}) {}

 private:
  void forward_sums(const Ops& ops, const Pass& pass, const Tile& sums) override {
    ops.pool(extent(pass), config().scan, in(), choices_, sums);
  }

  Delta backward_sums(const Ops& ops, const Pass& pass, const Tile& delta) override {
    ops.pool_back(extent(pass), config().scan, delta, choices_, input_delta());
    return {input_delta()};
  }

  Tile choices_;
};

}  // namespace shoal
