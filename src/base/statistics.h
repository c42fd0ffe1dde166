#pragma once

#include <span>

namespace shoal {

/// In rising order. None may be NaN.
void sort_values(std::span<double> values);

/// Of at least one value, none of them NaN. It may change their order.
double median_of(std::span<double> values);

}  // namespace shoal
