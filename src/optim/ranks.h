#pragma once

#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "base/index.h"

namespace shoal {

constexpr double kInvalidLoss = std::numeric_limits<double>::infinity();

/// A loss that can be compared: every one that is not finite becomes kInvalidLoss.
inline double comparable(double loss) {
  return std::isfinite(loss) ? loss : kInvalidLoss;
}

/// The positions of the losses, best first. Of equals, the earlier comes first.
std::vector<Index> best_first(std::span<const double> losses);

/// Gives each loss the value of its rank in `by_rank`. Equal losses share the mean of theirs.
std::vector<float> rank_values(std::span<const double> losses, std::span<const float> by_rank);

/// Values that fall with the rank's logarithm, to 0 for the worse half. They add up to 1.
std::vector<float> better_half_values(Index count);

}  // namespace shoal
