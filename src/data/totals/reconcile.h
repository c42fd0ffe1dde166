#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "data/totals/hierarchy.h"

namespace shoal {

/// A node's own forecast of one step.
struct BaseForecast {
  double mean = 0;
  /// Of its error, in any unit that all nodes share. It is infinite for a total that has no
  /// forecast, and only for that. A series with 0 keeps its mean.
  double variance = 0;
  /// For a series, the limits of its reconciled mean. They hold `mean` between them.
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
};

/// For each node, the mean that adds up and is nearest to `base`, by least squares with the inverse
/// variances as weights. That takes one pass up the tree and one down.
///
/// A series that would pass one of its limits is held there, and the others are solved again.
std::vector<double> reconcile(const Hierarchy& hierarchy, std::vector<BaseForecast> base);

}  // namespace shoal
