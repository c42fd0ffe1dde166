#pragma once

#include <cmath>
#include <vector>

#include "data/series/series.h"
#include "data/table/transform.h"

namespace shoal {

/// One target's history with its holes filled, and the forecasts that need no net.
///
/// A forecast's *origin* is its first step. Nothing here looks at or beyond an origin.
class TargetHistory {
 public:
  /// A missing value becomes that of a season before, or else of the step before.
  TargetHistory(const Series& series, Index target, Index season);

  [[nodiscard]] const Series& series() const { return series_; }
  [[nodiscard]] Index target() const { return target_; }
  [[nodiscard]] Index season() const { return season_; }
  /// The first step with a value; the end of the history if there is none.
  [[nodiscard]] Index start() const { return start_; }

  /// From start() to the end of the history.
  [[nodiscard]] double operator[](Index step) const { return filled_[step]; }
  /// At any step; NaN where unknown.
  [[nodiscard]] double truth(Index step) const { return series_.targets[target_][step]; }
  /// The same, and NaN where the step's weight is 0.
  [[nodiscard]] double counted_truth(Index step) const {
    return series_.weight(step) == 0 ? std::nan("") : truth(step);
  }

  [[nodiscard]] double naive(Index origin) const { return filled_[origin - 1]; }
  [[nodiscard]] double seasonal_naive(Index origin, Index ahead) const {
    return origin - start_ < season_ ? naive(origin) : filled_[origin - season_ + ahead % season_];
  }

  [[nodiscard]] bool was_negative(Index origin) const { return first_negative_ < origin; }
  [[nodiscard]] bool is_constant(Index origin) const { return first_change_ >= origin; }

  /// The mean absolute change over `lag` steps between the known values in [from, to); 0 if there
  /// are no such pairs.
  [[nodiscard]] double mean_change(const PointTransform& warp, Index lag, Index from,
                                   Index to) const;
  /// MASE's denominator: the mean change over a season before `origin`. Where that is 0 it is the
  /// change over a step, then the size of the last value, then 1.
  [[nodiscard]] double error_scale(Index origin) const;

 private:
  const Series& series_;
  Index target_;
  Index season_;
  Index start_;
  Index first_negative_;
  Index first_change_;
  std::vector<double> filled_;
};

}  // namespace shoal
