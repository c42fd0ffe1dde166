#pragma once

#include <algorithm>
#include <numeric>
#include <span>

namespace shoal {

/// Of at least one value, none of them NaN. It changes their order.
inline double median_of(std::span<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.size() % 2 == 1 ? *middle
                                : std::midpoint(*std::max_element(values.begin(), middle), *middle);
}

}  // namespace shoal
