#pragma once

#include "layers/layer.h"

namespace shoal {

/// activation(weights x input + bias).
class Dense final : public Layer {
 public:
  /// backward() returns its result in `input_delta`, which may be the tile that it is given, or
  /// computes none if that is empty.
  Dense(const LayerPlan& plan, TileStore& tiles, Tile input_delta);

  const Tile& forward(const Ops& ops, const Pass& pass, const Tile& in) override;
  const Delta& backward(const Ops& ops, const Pass& pass, const Delta& output_delta) override;

 private:
  LayerPlan plan_;
  Tile in_;
  Tile sum_;
  Tile out_;
  Tile input_delta_;
  Delta result_;
};

}  // namespace shoal
