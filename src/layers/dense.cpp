#include "layers/dense.h"

namespace shoal {

Dense::Dense(const LayerPlan& plan, TileStore& tiles, Tile input_delta)
    : plan_(plan),
      sum_(tiles.make(plan.outputs)),
      out_(plan.activation.slope_needs_input() ? tiles.make(plan.outputs) : sum_),
      input_delta_(input_delta) {}

const Tile& Dense::forward(const Ops& ops, const Pass& pass, const Tile& in) {
  in_ = in;
  const Extent extent{pass.nets, plan_.outputs, pass.rows};
  const Matrix matrix{pass.weights + plan_.offset, plan_.inputs, 1, pass.net_stride,
                      pass.weights + plan_.bias_offset()};
  ops.product(extent, plan_.inputs, matrix, in, sum_);
  if (plan_.activation.kind != Activation::linear)
    ops.activate(extent, plan_.activation, sum_, out_);
  return out_;
}

const Delta& Dense::backward(const Ops& ops, const Pass& pass, const Delta& output_delta) {
  const Extent extent{pass.nets, plan_.outputs, pass.rows};
  // The outputs have served their purpose and are still in cache, so the delta takes their place.
  const bool moves = plan_.activation.kind != Activation::linear ||
                     output_delta.factors != nullptr || output_delta.tile.data == input_delta_.data;
  if (moves) ops.activate_gradient(extent, plan_.activation, sum_, out_, output_delta);
  const Tile& delta = moves ? out_ : output_delta.tile;
  pass.set_gradient(ops, plan_.offset, plan_.outputs, plan_.inputs, true, delta, in_);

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
