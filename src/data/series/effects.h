#pragma once

#include <span>
#include <vector>

#include "base/index.h"

namespace shoal {

/// What one unit of each input adds to `values` at the same step, by least squares on their changes
/// over a season. An effect that chance could give is 0. NaN in `values` is left out.
///
/// One effect serves every step of the horizon, so it needs far fewer rows than a net would.
std::vector<double> fit_effects(std::span<const double> values,
                                std::span<const std::vector<double>> inputs, Index season);

}  // namespace shoal
