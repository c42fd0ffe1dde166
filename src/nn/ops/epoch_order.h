#pragma once

#include <cstdint>
#include <span>

#include "nn/ops/row_source.h"

namespace shoal {

/// The order in which one epoch takes the rows of a source that has steps.
struct EpochOrder {
  std::uint64_t seed = 0;
  Index epoch = 0;
  /// If not 0, each run of so many positions holds sequences of like length, so that none waits
  /// long for another. Else the order is the Permutation's.
  Index bucket = 0;

  /// Writes the rows at the positions from `first` on.
  void read(const RowSource& source, Index first, std::span<Index> rows) const;
};

}  // namespace shoal
