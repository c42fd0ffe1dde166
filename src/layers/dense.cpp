#include "layers/dense.h"

namespace shoal {

Dense::Dense(const LayerPlan& plan, TileStore& tiles, Tile input_delta)
    : plan_(plan),
      sum_(tiles.make(plan.outputs)),
      out_(slope_needs_input(plan.activation) ? tiles.make(plan.outputs) : sum_),
      input_delta_(input_delta) {}

const Tile& Dense::forward(const Ops& ops, const Pass& pass, const Tile& in) {
  in_ = in;
  const Extent extent{pass.nets, plan_.outputs, pass.rows};
  const Matrix matrix{pass.weights + plan_.offset, plan_.inputs, 1, pass.net_stride,
                      pass.weights + plan_.bias_offset()};
  ops.product(extent, plan_.inputs, matrix, in, sum_);
  if (plan_.activation != Activation::linear) ops.activate(extent, plan_.activation, sum_, out_);
  return out_;
}

const Delta& Dense::backward(const Ops& ops, const Pass& pass, const Delta& output_delta) {
  const Extent extent{pass.nets, plan_.outputs, pass.rows};
  // The outputs have served their purpose and are still in cache, so the delta takes their place.
  const bool moves = plan_.activation != Activation::linear || output_delta.factors != nullptr ||
                     output_delta.tile.data == input_delta_.data;
  if (moves) ops.activate_gradient(extent, plan_.activation, sum_, out_, output_delta);
  const Tile& delta = moves ? out_ : output_delta.tile;
  ops.product_gradient(extent, plan_.inputs, delta, in_,
                       {pass.gradient + plan_.offset, pass.gradient + plan_.bias_offset(),
                        pass.net_stride, pass.add_gradient});

  const float* weights = pass.weights + plan_.offset;
  if (plan_.outputs == 1)
    return result_ = {{delta.data, 0, delta.net_stride}, weights, pass.net_stride};
  if (input_delta_.data != nullptr) {
    const Matrix transpose{weights, 1, plan_.inputs, pass.net_stride};
    ops.product(extent.with_units(plan_.inputs), plan_.outputs, transpose, delta, input_delta_);
  }
  return result_ = {input_delta_};
}

}  // namespace shoal
