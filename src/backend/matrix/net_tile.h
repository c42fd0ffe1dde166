#pragma once

#include "backend/matrix/backend.h"
#include "nn/layers/network.h"
#include "shoal/matrix.h"

namespace shoal::detail {

/// A Network for some of a batch's samples, with the way between matrices and its tiles. A tile
/// keeps its samples adjacent, so it is a transposed matrix.
class NetTile {
 public:
  /// With room for `samples`. `ops` and `backend` are of one device.
  NetTile(const Ops& ops, const Backend& backend, const Architecture& arch, Index samples,
          bool to_inputs);

  /// The result lies in this tile, until the next call.
  MatExpr<float> forward(const Pass& pass, const MatExpr<float>& inputs);
  /// Follows forward().
  void backward(const Pass& pass, const MatExpr<float>& output_gradient);
  /// Follows backward(), and needs `to_inputs`. The result lies in this tile too.
  [[nodiscard]] MatExpr<float> input_gradient(const Pass& pass) const;

 private:
  [[nodiscard]] MatView<float> view(const Tile& tile, Index units, Index samples) const;
  void load(const Tile& tile, const MatExpr<float>& values) const;

  const Backend& backend_;
  Network network_;
};

}  // namespace shoal::detail
