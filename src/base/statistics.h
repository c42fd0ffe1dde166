#pragma once

#include <span>

namespace shoal {

/// Of at least one value, none of them NaN. It may change their order.
double median_of(std::span<double> values);

}  // namespace shoal
