#pragma once

#include <span>
#include <vector>

#include "model/forecast/quantile_level.h"
#include "model/table/error_quantiles.h"

namespace shoal {

/// Weighted sums from which the scores of one target's quantiles follow.
struct QuantileSums {
  double weight = 0;
  double covered = 0;  ///< Of the rows between the outer two quantiles, limits included.
  double pinball = 0;  ///< The mean over the levels.

  QuantileSums& operator+=(const QuantileSums& other);
};

/// For each target that `errors` has. `answers` are rows x targets, and `levels` rise.
[[nodiscard]] std::vector<QuantileSums> score_quantiles(const Encoder& encoder,
                                                        std::span<const ErrorQuantiles> errors,
                                                        std::span<const QuantileLevel> levels,
                                                        std::span<const Index> rows,
                                                        std::span<const double> answers);

}  // namespace shoal
