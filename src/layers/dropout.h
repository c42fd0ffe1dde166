#pragma once

#include "layers/layer.h"

namespace shoal {

/// Drops Pass::dropout of its units. It stores no mask: backward() makes the same one again.
class Dropout final : public Layer {
 public:
  /// `salt` sets its masks apart from those of the net's other dropout layers.
  Dropout(Index units, std::uint32_t salt, TileStore& tiles)
      : units_(units), salt_(salt), out_(tiles.make(units)) {}

  const Tile& forward(const Ops& ops, const Pass& pass, const Tile& in) override {
    if (pass.dropout == 0) return in;
    apply(ops, pass, in);
    return out_;
  }
  const Delta& backward(const Ops& ops, const Pass& pass, const Delta& delta) override {
    if (pass.dropout == 0) return delta;
    apply(ops, pass, delta.tile);
    return result_ = {out_, delta.factors, delta.net_stride};
  }

 private:
  void apply(const Ops& ops, const Pass& pass, const Tile& in) {
    keys_.assign(pass.dropout_keys.begin(), pass.dropout_keys.end());
    for (std::uint32_t& key : keys_) key += salt_;
    ops.dropout({pass.nets, units_, pass.rows}, pass.dropout, keys_, pass.first_row, in, out_);
  }

  Index units_;
  std::uint32_t salt_;
  Tile out_;
  Delta result_;
  std::vector<std::uint32_t> keys_;
};

}  // namespace shoal
