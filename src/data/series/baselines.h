#pragma once

#include <array>
#include <mutex>

#include "data/series/target_history.h"

namespace shoal {

/// The simple forecasts that a model should beat. Any thread may ask for them.
class Baselines {
 public:
  static constexpr int kCount = 4;

  /// `past` must outlive it.
  explicit Baselines(const TargetHistory& past) : past_(past) {}

  /// The last value, that of a season before, and the mean and the median of all values before
  /// `origin`.
  [[nodiscard]] std::array<double, kCount> at(Index origin, Index ahead) const;

 private:
  /// The mean and the median of the values up to each of some steps.
  struct Stretch {
    std::once_flag is_measured;
    std::vector<std::pair<double, double>> middles;
  };

  [[nodiscard]] std::vector<std::pair<double, double>> middles(Index from, Index to) const;

  const TargetHistory& past_;
  /// Most origins lie late in the history, so its last quarter is measured apart.
  mutable std::array<Stretch, 2> stretches_;
};

}  // namespace shoal
