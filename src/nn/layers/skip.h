#pragma once

#include "nn/layers/layer.h"

namespace shoal {

/// Adds a linear function of the net's inputs to its outputs, in place.
class Skip final : public Layer {
 public:
  Skip(const Architecture& arch, Tile net_inputs)
      : inputs_(arch.skip_inputs()),
        outputs_(arch.outputs()),
        offset_(arch.skip_offset()),
        net_inputs_(net_inputs.from_unit(arch.inputs() - inputs_)) {}

  const Tile& forward(const Ops& ops, const Pass& pass, const Tile& in) override {
    const Matrix matrix{.data = pass.weights + offset_,
                        .row_stride = inputs_,
                        .column_stride = 1,
                        .net_stride = pass.net_stride,
                        .add = true};
    ops.product({pass.nets, outputs_, pass.rows}, inputs_, matrix, net_inputs_, in);
    return in;
  }

  const Delta& backward(const Ops& ops, const Pass& pass, const Delta& delta) override {
    pass.set_gradient(ops, offset_, outputs_, inputs_, false, delta.tile, net_inputs_);
    return delta;
  }

 private:
  Index inputs_;
  Index outputs_;
  Index offset_;
  Tile net_inputs_;
};

}  // namespace shoal
