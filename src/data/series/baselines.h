#pragma once

#include "data/series/target_history.h"

namespace shoal {

/// The simple forecasts that a model should beat.
class Baselines {
 public:
  static constexpr int kCount = 4;

  /// `past` must outlive it.
  explicit Baselines(const TargetHistory& past);

  /// The last value, that of a season before, and the mean and the median of all values before
  /// `origin`.
  [[nodiscard]] std::array<double, kCount> at(Index origin, Index ahead) const {
    return {past_.naive(origin), past_.seasonal_naive(origin, ahead), means_[origin - 1],
            medians_[origin - 1]};
  }

 private:
  const TargetHistory& past_;
  std::vector<double> means_;  ///< These two are of the values up to each step.
  std::vector<double> medians_;
};

}  // namespace shoal
