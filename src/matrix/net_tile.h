#pragma once

#include "layers/stack.h"
#include "matrix/backend.h"
#include "shoal/matrix.h"

namespace shoal::detail {

/// A net's layers for some of a batch's samples, with the way between matrices and their tiles. A
/// tile keeps its samples adjacent, so it is a transposed matrix.
class NetTile {
 public:
  /// With room for `samples`. `ops` and `backend` are of one device.
  NetTile(const Ops& ops, const Backend& backend, const Plan& plan, Index samples, bool to_inputs);

  /// The result lies in this tile, until the next call.
  MatExpr<float> forward(const Pass& pass, const MatExpr<float>& inputs);
  /// Follows forward(). The result, the gradient by the inputs, is only valid with `to_inputs`.
  MatExpr<float> backward(const Pass& pass, const MatExpr<float>& output_gradient);

 private:
  [[nodiscard]] MatView<float> view(const float* data, Index rows, Index cols, Index row_step,
                                    Index col_step) const;
  void load(const Tile& tile, const MatExpr<float>& values) const;

  const Ops& ops_;
  const Backend& backend_;
  Index n_inputs_;
  Index n_outputs_;
  TileStore tiles_;
  Tile inputs_;
  Delta output_delta_;
  Stack stack_;
};

}  // namespace shoal::detail
