#include "matrix/net_tile.h"

#include "matrix/formula.h"
#include "plan/train_state.h"

namespace shoal::detail {

NetTile::NetTile(const Ops& ops, const Backend& backend, const Plan& plan, Index samples,
                 bool to_inputs)
    : ops_(ops),
      backend_(backend),
      n_inputs_(plan.inputs()),
      n_outputs_(plan.outputs()),
      tiles_(ops, 1, samples),
      inputs_(tiles_.make(n_inputs_)),
      output_delta_{tiles_.make(n_outputs_)},
      stack_(make_stack(plan, tiles_, {to_inputs})) {}

MatView<float> NetTile::view(const float* data, Index rows, Index cols, Index row_step,
                             Index col_step) const {
  const Strided place{const_cast<float*>(data), row_step, col_step};
  return Access::wrap<MatView<float>>(leaf(backend_, {rows, cols}, {place}));
}

void NetTile::load(const Tile& tile, const MatExpr<float>& values) const {
  view(tile.data, values.n_rows, values.n_cols, tile.stride, 1) = values;
  // A larger batch may have left samples in the padding.
  const Index padding = round_up(values.n_cols, kVectorPad) - values.n_cols;
  if (padding > 0) view(tile.data + values.n_cols, values.n_rows, padding, tile.stride, 1).zeros();
}

MatExpr<float> NetTile::forward(const Pass& pass, const MatExpr<float>& inputs) {
  load(inputs_, inputs);
  const Tile* tile = &inputs_;
  for (const auto& layer : stack_.layers) tile = &layer->forward(ops_, pass, *tile);
  return view(tile->data, n_outputs_, pass.rows, tile->stride, 1);
}

MatExpr<float> NetTile::backward(const Pass& pass, const MatExpr<float>& output_gradient) {
  load(output_delta_.tile, output_gradient);
  const Delta* delta = &output_delta_;
  for (Index i = std::ssize(stack_.layers) - 1; i >= stack_.first_trained; --i)
    delta = &stack_.layers[i]->backward(ops_, pass, *delta);
  const MatExpr<float> units = view(delta->tile.data, n_inputs_, pass.rows, delta->tile.stride, 1);
  return delta->factors == nullptr ? units
                                   : units % view(delta->factors, n_inputs_, pass.rows, 1, 0);
}

}  // namespace shoal::detail
