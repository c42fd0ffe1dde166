#include "nn/ops/bins.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace shoal {

Index Bins::inputs() const {
  return std::reduce(columns.begin(), columns.end(), dense);
}

void Bins::expand(Index rows, const Tile& tile) const {
  const auto write = [&](Index input, const float* from, const auto& value) {
    float* out = tile.from_unit(input).data;
    const float center = centers.empty() ? 0 : centers[input];
    const float gain = centers.empty() ? 1 : gains[input];
    for (Index row = 0; row < rows; ++row) out[row] = (value(from[row]) - center) * gain;
    std::fill(out + rows, out + round_up(rows, kVectorPad), 0.0F);
  };
  // From the last input down, a position is overwritten only once it has been used.
  Index input = inputs();
  for (Index column = std::ssize(columns) - 1; column >= 0; --column) {
    const float* positions = tile.from_unit(dense + column).data;
    for (Index bin = columns[column] - 1; bin >= 0; --bin) {
      const auto start = static_cast<float>(bin);
      const float low = bin == 0 ? -HUGE_VALF : 0;
      const float high = bin + 1 == columns[column] ? HUGE_VALF : 1;
      if (column < one_hot_columns) {
        write(--input, positions, [=](float x) { return x == start ? 1.0F : 0.0F; });
      } else {
        write(--input, positions,
              [=](float x) { return std::min(high, std::max(low, x - start)); });
      }
    }
  }
  for (Index i = 0; i < dense && !centers.empty(); ++i)
    write(i, tile.from_unit(i).data, std::identity());
}

}  // namespace shoal
