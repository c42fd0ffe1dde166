#pragma once

#include "layers/layer.h"

namespace shoal {

/// activation(weights x input + bias).
class Dense final : public Layer {
 public:
  /// backward() returns its result in `input_delta`, or computes none if that is empty.
  Dense(const LayerPlan& plan, TileStore& tiles, Tile input_delta);

  Tile forward(const Ops& ops, const Pass& pass, Tile in) override;
  Tile backward(const Ops& ops, const Pass& pass, Tile delta) override;

 private:
  LayerPlan plan_;
  Tile in_;
  Tile sum_;
  Tile out_;
  Tile input_delta_;
};

}  // namespace shoal
