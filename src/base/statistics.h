#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace shoal {

/// Of at least one value, none of them NaN. It may change their order.
inline double median_of(std::span<double> values) {
  // For so few, counting the smaller ones has no branch to mispredict.
  if (constexpr std::size_t kFew = 16; values.size() <= kFew) {
    double lower = -HUGE_VAL;
    double upper = -HUGE_VAL;
    for (const double value : values) {
      std::size_t below = 0;
      for (const double other : values) below += static_cast<std::size_t>(other < value);
      lower = std::max(lower, below <= (values.size() - 1) / 2 ? value : -HUGE_VAL);
      upper = std::max(upper, below <= values.size() / 2 ? value : -HUGE_VAL);
    }
    return lower == upper ? lower : std::midpoint(lower, upper);
  }
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.size() % 2 == 1 ? *middle
                                : std::midpoint(*std::max_element(values.begin(), middle), *middle);
}

}  // namespace shoal
