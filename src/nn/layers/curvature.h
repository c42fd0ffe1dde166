#pragma once

#include <span>

#include "nn/layers/network.h"

namespace shoal {

/// Sums, over rows and targets, the outer product of an output's gradient with itself, each times
/// its row's weight. Only the lower triangle is made, in panels of a few columns.
class Curvature {
 public:
  /// For tiles of up to `rows` rows of `network`, whose heads have one output each.
  Curvature(const Ops& ops, Network& network, Index rows);

  /// The floats that the panels take.
  [[nodiscard]] static Index size(Index weights);

  /// Sets `panels` from these rows, or with Pass::add_gradient adds to them.
  void run(Pass pass, const RowSource& source, std::span<const Index> rows, float* panels);

  /// Turns the panels' sums over so many rows into what Device::curvature() gives.
  static void unpack(std::span<const double> panels, const Architecture& arch, Index rows,
                     std::span<double> matrix);

 private:
  const Ops& ops_;
  Network& network_;
  TileStore tiles_;
  Tile gradients_;
};

}  // namespace shoal
