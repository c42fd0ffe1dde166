#include "nn/layers/curvature.h"

#include <algorithm>

namespace shoal {
namespace {

/// Calls visit(first column, columns, place) for each panel, and returns the floats of all.
template <class Visit>
Index for_each_panel(Index weights, const Visit& visit) {
  constexpr Index kColumns = 32;
  Index place = 0;
  for (Index first = 0; first < weights; first += kColumns) {
    const Index columns = std::min(kColumns, weights - first);
    visit(first, columns, place);
    place += (weights - first) * columns;
  }
  return place;
}

}  // namespace

Curvature::Curvature(const Ops& ops, Network& network, Index rows)
    : ops_(ops),
      network_(network),
      tiles_(ops, 1, rows),
      gradients_(tiles_.make(network.arch().weights())) {}

Index Curvature::size(Index weights) {
  return for_each_panel(weights, [](Index, Index, Index) {});
}

void Curvature::run(Pass pass, const RowSource& source, std::span<const Index> rows,
                    float* panels) {
  const Index weights = network_.arch().weights();
  pass.row_gradients = gradients_;
  network_.load(source, rows);
  for (Index output = 0; output < network_.arch().outputs(); ++output) {
    network_.differentiate(pass, output);
    for_each_panel(weights, [&](Index first, Index columns, Index place) {
      const Tile from = gradients_.from_unit(first);
      ops_.product_gradient({1, weights - first, pass.rows}, columns, from, from,
                            {.data = panels + place, .add = pass.add_gradient || output > 0});
    });
  }
}

void Curvature::unpack(std::span<const double> panels, const Architecture& arch, Index rows,
                       std::span<double> matrix) {
  const Index weights = arch.weights();
  const double scale = 2 / static_cast<double>(rows * arch.targets());
  for_each_panel(weights, [&](Index first, Index columns, Index place) {
    for (Index row = first; row < weights; ++row, place += columns) {
      for (Index i = 0; i < columns; ++i)
        matrix[row * weights + first + i] = scale * panels[place + i];
    }
  });
  for (const Index weight : arch.held) {
    for (Index i = 0; i < weights; ++i)
      matrix[weight * weights + i] = matrix[i * weights + weight] = 0;
  }
}

}  // namespace shoal
