#pragma once

#include <span>
#include <vector>

#include "data/table/encoder.h"

// Scales and bounds that no single cell can spoil.

namespace shoal {

struct RobustOptions {
  bool keeps_wild = false;
  /// Whether inputs stay linear far out. Their spread is then at least their deviation.
  bool is_linear = false;
};

/// Gives each number and date in `scaling` its median and a spread from its middle 80%. The spread
/// is wider where a target follows the tails in a line. Its bounds are its range without wild
/// cells, and as much again to each side that had at most one of those. Returns the ranges
/// themselves, which are the bounds for training.
std::vector<Bounds> scale_robustly(const Encoder& encoder, std::span<const Index> rows,
                                   RobustOptions options, ThreadPool& pool, Scaling& scaling);

}  // namespace shoal
