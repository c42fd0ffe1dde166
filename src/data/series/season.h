#pragma once

#include <span>
#include <vector>

#include "base/index.h"

namespace shoal {

/// The longest lag at which series are compared with themselves.
constexpr Index kLongestFoundSeason = 400;

/// The autocorrelations of some series, from which their common season follows.
class SeasonEvidence {
 public:
  SeasonEvidence() = default;
  /// Of one series, which may hold NaN.
  explicit SeasonEvidence(std::span<const double> series);
  SeasonEvidence& operator+=(const SeasonEvidence& other);

  /// The first lag at which the values have a clear peak that their changes share, or a part of it
  /// at which the changes repeat as well. Failing that, a lag at which the changes alone repeat,
  /// which takes less evidence if it is `suggested`. Failing that, 1.
  [[nodiscard]] Index season(std::span<const Index> suggested) const;

 private:
  [[nodiscard]] double changes(Index lag) const { return lags_[lag].changes / lags_[lag].pairs; }
  [[nodiscard]] Index cycle_of_changes() const;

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
