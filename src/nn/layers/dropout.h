#pragma once

#include <cstdint>
#include <optional>

#include "nn/layers/layer.h"

namespace shoal {

/// Drops a share of its units in training. It stores no mask: backward() makes the same one again.
class Dropout final : public Layer {
 public:
  /// `salt` sets its masks apart from those of the net's other dropout layers. With no `share` it
  /// takes Pass::dropout.
  Dropout(Index units, std::uint32_t salt, TileStore& tiles, std::optional<float> share = {})
      : units_(units), salt_(salt), share_(share), out_(tiles.make(units)) {}

  const Tile& forward(const Ops& ops, const Pass& pass, const Tile& in) override {
    if (share(pass) == 0) return in;
    apply(ops, pass, in);
    return out_;
  }
  const Delta& backward(const Ops& ops, const Pass& pass, const Delta& delta) override {
    if (share(pass) == 0) return delta;
    apply(ops, pass, delta.tile);
    return result_ = {out_, delta.factors, delta.net_stride};
  }

 private:
  [[nodiscard]] float share(const Pass& pass) const {
    return pass.masks.empty() ? 0 : share_.value_or(pass.dropout);
  }

  void apply(const Ops& ops, const Pass& pass, const Tile& in) {
    masks_.assign(pass.masks.begin(), pass.masks.end());
    for (DropoutMask& mask : masks_) {
      mask.key += salt_;
      mask.first_row += static_cast<std::uint32_t>(pass.first_row);
    }
    ops.dropout({pass.nets, units_, pass.rows}, share(pass), masks_, in, out_);
  }

  Index units_;
  std::uint32_t salt_;
  std::optional<float> share_;
  Tile out_;
  Delta result_;
  std::vector<DropoutMask> masks_;
};

}  // namespace shoal
