#include "nn/ops/bins.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shoal {

Index Bins::inputs() const {
  return std::reduce(columns.begin(), columns.end(), dense);
}

void Bins::expand(Index rows, const Tile& tile) const {
  // From the last input down, a position is overwritten only once it has been used.
  Index input = inputs();
  for (Index column = std::ssize(columns) - 1; column >= 0; --column) {
    const float* positions = tile.from_unit(dense + column).data;
    for (Index bin = columns[column] - 1; bin >= 0; --bin) {
      float* out = tile.from_unit(--input).data;
      const auto start = static_cast<float>(bin);
      if (column < one_hot_columns) {
        for (Index row = 0; row < rows; ++row) out[row] = positions[row] == start ? 1 : 0;
      } else {
        const float low = bin == 0 ? -HUGE_VALF : 0;
        const float high = bin + 1 == columns[column] ? HUGE_VALF : 1;
        for (Index row = 0; row < rows; ++row)
          out[row] = std::min(high, std::max(low, positions[row] - start));
      }
      std::fill(out + rows, out + round_up(rows, kVectorPad), 0.0F);
    }
  }

  for (Index i = 0; i < std::ssize(centers); ++i) {
    float* out = tile.from_unit(i).data;
    const float center = centers[i];
    const float gain = gains[i];
    for (Index row = 0; row < rows; ++row) out[row] = (out[row] - center) * gain;
  }
}

}  // namespace shoal
