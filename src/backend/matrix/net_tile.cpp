#include "backend/matrix/net_tile.h"

#include "backend/matrix/expression.h"

namespace shoal::detail {

NetTile::NetTile(const Ops& ops, const Backend& backend, const Architecture& arch, Index samples,
                 bool to_inputs)
    : backend_(backend), network_(ops, arch, 1, samples, Network::Rows::own, {to_inputs}) {}

MatView<float> NetTile::view(const Tile& tile, Index units, Index samples) const {
  const Strided place{tile.data, tile.stride, 1};
  return Access::wrap<MatView<float>>(leaf(backend_, {units, samples}, {place}));
}

void NetTile::load(const Tile& tile, const MatExpr<float>& values) const {
  view(tile, values.n_rows, values.n_cols) = values;
  // A larger batch may have left samples in the padding.
  const Index padding = round_up(values.n_cols, kVectorPad) - values.n_cols;
  if (padding > 0) view({tile.data + values.n_cols, tile.stride}, values.n_rows, padding).zeros();
}

MatExpr<float> NetTile::forward(const Pass& pass, const MatExpr<float>& inputs) {
  load(network_.batch(), inputs);
  return view(network_.forward(pass), network_.arch().outputs(), pass.rows);
}

void NetTile::backward(const Pass& pass, const MatExpr<float>& output_gradient) {
  load(network_.output_delta(), output_gradient);
  network_.backward(pass);
}

MatExpr<float> NetTile::input_gradient(const Pass& pass) const {
  return view(network_.input_delta(pass), network_.arch().inputs(), pass.rows);
}

}  // namespace shoal::detail
