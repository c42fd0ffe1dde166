#pragma once

#include "nn/layers/layer.h"

namespace shoal {

/// A layer that ends in an activation. Subclasses give what comes before that: its sums.
class Activated : public Layer {
 public:
  const Tile& forward(const Ops& ops, const Pass& pass, const Tile& in) final {
    in_ = in;
    forward_sums(ops, pass, sum_);
    if (config_.activation.kind != Activation::linear)
      ops.activate(extent(pass), config_.activation, sum_, out_);
    return out_;
  }

  const Delta& backward(const Ops& ops, const Pass& pass, const Delta& delta) final {
    // The outputs have served their purpose and are still in cache, so the delta takes their place.
    const bool moves = config_.activation.kind != Activation::linear || delta.factors != nullptr ||
                       delta.tile.data == input_delta_.data;
    if (moves) ops.activate_gradient(extent(pass), config_.activation, sum_, out_, delta);
    return result_ = backward_sums(ops, pass, moves ? out_ : delta.tile);
  }

 protected:
  /// backward() returns its result in `input_delta`, which may be the tile that it is given, or
  /// computes none if that is empty. `sums` is a tile to use in place of one of its own.
  Activated(const LayerConfig& config, TileStore& tiles, Tile input_delta, Tile sums = {})
      : config_(config),
        input_delta_(input_delta),
        sum_(sums.data != nullptr ? sums : tiles.make(config.outputs)),
        out_(config.activation.derivative_needs_input() ? tiles.make(config.outputs) : sum_) {}

  virtual void forward_sums(const Ops& ops, const Pass& pass, const Tile& sums) = 0;
  /// Takes the loss's gradient by the sums, sets that by the weights, and returns that by the
  /// input.
  virtual Delta backward_sums(const Ops& ops, const Pass& pass, const Tile& delta) = 0;

  [[nodiscard]] const LayerConfig& config() const { return config_; }
  [[nodiscard]] const Tile& in() const { return in_; }
  [[nodiscard]] const Tile& input_delta() const { return input_delta_; }
  [[nodiscard]] Extent extent(const Pass& pass) const {
    return {pass.nets, config_.outputs, pass.rows};
  }

 private:
  LayerConfig config_;
  Tile in_;
  Tile input_delta_;
  Tile sum_;
  Tile out_;
  Delta result_;
};

}  // namespace shoal
