#pragma once

#include <cmath>
#include <vector>

#include "data/series/running_maximum.h"
#include "data/series/series.h"
#include "data/table/schema.h"

namespace shoal {

/// One target's history with its holes filled, and the forecasts that need no net.
///
/// A forecast's *origin* is its first step. Nothing here looks at or beyond an origin.
class TargetHistory {
 public:
  static constexpr Index kRunningTotalSteps = 20;
  static constexpr Index kRunningTotalRises = 3;

  /// A missing value becomes that of a season before, or else of the step before. If the series do
  /// not show their season, it is always the latter. With `drops_wild`, wild values are missing
  /// too, but for those that the events of `schema` could explain.
  TargetHistory(const Series& series, Index target, Index season, bool drops_wild = false,
                bool shows_season = true, const Schema* schema = nullptr);

  /// The same with only a season that shows.
  [[nodiscard]] TargetHistory with_shown_season() const;
  /// Takes these, one for each step, in place of its own.
  void set_truths(std::vector<double> truths);

  [[nodiscard]] const Series& series() const { return series_; }
  [[nodiscard]] Index target() const { return target_; }
  [[nodiscard]] Index season() const { return season_; }
  [[nodiscard]] Index shown_season() const { return shown_season_; }
  /// The first step with a value; the end of the history if there is none.
  [[nodiscard]] Index start() const { return start_; }

  /// From start() to the end of the history.
  [[nodiscard]] double operator[](Index step) const { return filled_[step]; }
  /// All of those before `end`.
  [[nodiscard]] std::span<const double> filled(Index end) const {
    return std::span(filled_).first(end).subspan(std::min(start_, end));
  }
  /// At any step; NaN where unknown.
  [[nodiscard]] double truth(Index step) const { return truths()[step]; }
  [[nodiscard]] const std::vector<double>& truths() const {
    return tame_.empty() ? series_.targets[target_] : tame_;
  }
  /// The steps whose values it takes as missing.
  [[nodiscard]] std::span<const Index> wild() const { return wild_; }
  /// The same, and NaN where the step's weight is 0.
  [[nodiscard]] double counted_truth(Index step) const {
    return series_.weight(step) == 0 ? std::nan("") : truth(step);
  }

  [[nodiscard]] double naive(Index origin) const { return filled_[origin - 1]; }
  [[nodiscard]] double seasonal_naive(Index origin, Index ahead) const {
    return origin - start_ < season_ ? naive(origin) : filled_[origin - season_ + ahead % season_];
  }

  [[nodiscard]] bool was_negative(Index origin) const { return lowest(origin) < 0; }
  [[nodiscard]] double lowest(Index origin) const { return -negated_.before(origin); }
  [[nodiscard]] double highest(Index origin) const { return highest_.before(origin); }
  [[nodiscard]] bool has_fallen(Index origin) const { return first_fall_ < origin; }
  /// Whether it has never fallen, for long enough and with enough rises to be a running total.
  [[nodiscard]] bool is_running_total(Index origin) const {
    return !has_fallen(origin) && origin - start_ >= kRunningTotalSteps && has_risen_ < origin;
  }
  [[nodiscard]] bool is_constant(Index origin) const { return first_change_ >= origin; }

  /// The mean absolute change over `lag` steps between the known values in [from, to); 0 if there
  /// are no such pairs.
  [[nodiscard]] double mean_change(const PointTransform& warp, Index lag, Index from,
                                   Index to) const;
  /// MASE's denominator: the mean change over a season before `origin`. Where that is 0 it is the
  /// change over a step, then the size of the last value, then 1.
  [[nodiscard]] double error_scale(Index origin) const;

 private:
  /// Works out all else from the truths.
  void read();

  const Series& series_;
  Index target_;
  Index season_;
  Index shown_season_;
  Index start_ = 0;

  Index first_fall_ = 0;
  Index has_risen_ = 0;  ///< The step of the last of those rises.
  Index first_change_ = 0;
  std::vector<Index> wild_;
  std::vector<double> tame_;  ///< The truths, if they are not the series' own.
  std::vector<double> filled_;
  RunningMaximum highest_;
  RunningMaximum negated_;  ///< Of minus the values.
};

}  // namespace shoal
