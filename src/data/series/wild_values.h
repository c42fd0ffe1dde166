#pragma once

#include <span>
#include <vector>

#include "base/index.h"

namespace shoal {

struct WildLimits {
  /// How far beyond the others a value must lie, in their extent, if nothing else speaks against
  /// it.
  static constexpr double kFar = 100;
  /// The same if it is the only one, and the others are many and seldom 0.
  static constexpr double kFarAlone = 8;
  /// The same, in their range, for a value that looks like a mark.
  static constexpr double kFarMark = 3;
  /// The fewest values among which one can be a slip, and the fewest that are many.
  static constexpr Index kLeastValues = 5;
  static constexpr Index kManyValues = 12;
};

/// The steps, in order, whose values cannot have been meant: slips such as 1e9 among hundreds, and
/// marks for a missing value such as -9999. Values that have moved far and stayed there, or that
/// come back at regular times, are not among them. `values` may hold NaN.
std::vector<Index> wild_steps(std::span<const double> values);

}  // namespace shoal
