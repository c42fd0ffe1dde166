#pragma once

#include <span>
#include <vector>

#include "base/index.h"

namespace shoal {

/// The steps, in order, whose values cannot have been meant: slips such as 1e9 among hundreds, and
/// marks for a missing value such as -9999. Values that have moved far and stayed there, or that
/// come back at regular times, are not among them. `values` may hold NaN.
std::vector<Index> wild_steps(std::span<const double> values);

}  // namespace shoal
