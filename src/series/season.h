#pragma once

#include <span>
#include <vector>

#include "base/index.h"

namespace shoal {

/// The autocorrelations of some series, from which their common season follows.
class SeasonEvidence {
 public:
  SeasonEvidence() = default;
  /// Of one series, which may hold NaN.
  explicit SeasonEvidence(std::span<const double> series);
  SeasonEvidence& operator+=(const SeasonEvidence& other);

  /// The first lag at which the values have a clear peak that their changes share. Failing that,
  /// the first of `suggested` at which the changes repeat. Failing that, 1.
  [[nodiscard]] Index season(std::span<const Index> suggested) const;

 private:
  struct Lag {
    double values = 0;  ///< Summed over the series that hold this lag three times.
    double series = 0;
    double changes = 0;  ///< Summed over all pairs.
    double pairs = 0;
  };
  std::vector<Lag> lags_;
  double rows_ = 0;
};

}  // namespace shoal
