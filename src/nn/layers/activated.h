#pragma once

#include "nn/layers/layer.h"

namespace shoal {

/// A layer that ends in an activation. Subclasses give what comes before that: its sums.
class Activated : public Layer {
 public:
  const Tile& forward(const Ops& ops, const Pass& pass, const Tile& in) final {
    in_ = in;
    find_sums(ops, pass, sum_);
    if (arch_.activation.kind != Activation::linear)
      ops.activate(extent(pass), arch_.activation, sum_, out_);
    return out_;
  }

  const Delta& backward(const Ops& ops, const Pass& pass, const Delta& delta) final {
    // The outputs have served their purpose and are still in cache, so the delta takes their place.
    const bool moves = arch_.activation.kind != Activation::linear || delta.factors != nullptr ||
                       delta.tile.data == input_delta_.data;
    if (moves) ops.activate_gradient(extent(pass), arch_.activation, sum_, out_, delta);
    return result_ = carry_back(ops, pass, moves ? out_ : delta.tile);
  }

 protected:
  /// backward() returns its result in `input_delta`, which may be the tile that it is given, or
  /// computes none if that is empty. `sums` is a tile to use in place of one of its own.
  Activated(const LayerConfig& arch, TileStore& tiles, Tile input_delta, Tile sums = {})
      : arch_(arch),
        input_delta_(input_delta),
        sum_(sums.data != nullptr ? sums : tiles.make(arch.outputs)),
        out_(arch.activation.slope_needs_input() ? tiles.make(arch.outputs) : sum_) {}

  virtual void find_sums(const Ops& ops, const Pass& pass, const Tile& sums) = 0;
  /// Takes the loss's gradient by the sums, sets that by the weights, and returns that by the
  /// input.
  virtual Delta carry_back(const Ops& ops, const Pass& pass, const Tile& delta) = 0;

  [[nodiscard]] const LayerConfig& arch() const { return arch_; }
  [[nodiscard]] const Tile& in() const { return in_; }
  [[nodiscard]] const Tile& input_delta() const { return input_delta_; }
  [[nodiscard]] Extent extent(const Pass& pass) const {
    return {pass.nets, arch_.outputs, pass.rows};
  }

 private:
  LayerConfig arch_;
  Tile in_;
  Tile input_delta_;
  Tile sum_;
  Tile out_;
  Delta result_;
};

}  // namespace shoal
