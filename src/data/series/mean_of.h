#pragma once

#include <array>

#include "base/index.h"

namespace shoal {

/// The mean of term(0) .. term(count-1), in sums that fill a vector; 0 if there are none.
template <class Term>
[[gnu::always_inline]] inline float mean_of(Index count, const Term& term) {
  std::array<float, 8> sums{};
  Index i = 0;
  for (; i + 8 <= count; i += 8) {
    for (Index lane = 0; lane < 8; ++lane) sums[lane] += term(i + lane);
  }
  float sum =
      ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
  for (; i < count; ++i) sum += term(i);
  return count > 0 ? sum / static_cast<float>(count) : 0;
}

[[gnu::always_inline]] inline float mean_of(const float* values, Index count) {
  return mean_of(count, [values](Index i) { return values[i]; });
}

}  // namespace shoal
