#pragma once

#include <algorithm>

#include "nn/architecture.h"

namespace shoal {

/// How rows are cut up on the CPU. It follows from the architecture and the row count alone, never
/// from the threads, which is why any number of them gives the same bits.
struct Tiling {
  /// For `rows` rows that take one step, or one evaluation.
  Tiling(const Architecture& arch, Index rows) : Tiling(arch, rows, arch.training_work()) {}
  /// Where a row takes `work` multiply-adds.
  Tiling(const Architecture& arch, Index rows, Index work);

  Index rows;
  Index tile_rows;  ///< Rows that go through all layers together, while they are in cache.
  Index part_rows;  ///< Rows that one thread sums in float. Parts are added in double, in order.

  [[nodiscard]] Index parts() const { return ceil_div(rows, part_rows); }
  /// How many of `nets` nets on these rows one thread takes at a time. That shows in no result.
  [[nodiscard]] Index nets_together(const Architecture& arch, Index nets, Index threads) const;
  [[nodiscard]] Index begin(Index part) const { return part * part_rows; }
  [[nodiscard]] Index end(Index part) const { return std::min(rows, begin(part + 1)); }
};

}  // namespace shoal
