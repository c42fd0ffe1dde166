#include "layers/dense.h"

namespace shoal {

Dense::Dense(const LayerPlan& plan, TileStore& tiles, Tile input_delta)
    : plan_(plan),
      sum_(tiles.make(plan.outputs)),
      out_(slope_needs_input(plan.activation) ? tiles.make(plan.outputs) : sum_),
      input_delta_(input_delta) {}

Tile Dense::forward(const Ops& ops, const Pass& pass, Tile in) {
  in_ = in;
  const Extent extent{pass.nets, plan_.outputs, pass.rows};
  const Matrix matrix{pass.weights + plan_.offset, plan_.inputs, 1, pass.net_stride,
                      pass.weights + plan_.bias_offset()};
  ops.product(extent, plan_.inputs, matrix, in, sum_);
  if (plan_.activation != Activation::linear) ops.activate(extent, plan_.activation, sum_, out_);
  return out_;
}

Tile Dense::backward(const Ops& ops, const Pass& pass, Tile delta) {
  const Extent extent{pass.nets, plan_.outputs, pass.rows};
  if (plan_.activation != Activation::linear) {
    ops.activate_gradient(extent, plan_.activation, sum_, out_, delta);
  }
  ops.product_gradient(extent, plan_.inputs, delta, in_,
                       {pass.gradient + plan_.offset, pass.gradient + plan_.bias_offset(),
                        pass.net_stride, pass.add_gradient});
  if (input_delta_.data != nullptr) {
    const Matrix transpose{pass.weights + plan_.offset, 1, plan_.inputs, pass.net_stride};
    ops.product(extent.with_units(plan_.inputs), plan_.outputs, transpose, delta, input_delta_);
  }
  return input_delta_;
}

}  // namespace shoal
