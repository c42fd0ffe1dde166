#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "model/core/ensemble.h"
#include "model/forecast/series_member.h"

namespace shoal {

/// What nets on a window forecast for one target of one series, in its own units.
///
/// A forecast is the median over the members that have enough steps before its origin, each the
/// mean of its runs. With no such member it is the seasonal naive one.
class WindowForecaster {
 public:
  struct Source {
    const Ensemble& ensemble;
    const std::optional<SeriesScale>& scale;  ///< Without one, the ensemble is left out.
  };

  /// Forecasts of forecasts drift. Past so many of them, the steps are left as holes.
  static Index most_recursive(Index season) { return std::max<Index>(season, 8); }

  /// Unless `was_negative`, a forecast is negative only after a negative value.
  WindowForecaster(Device& device, const Schema& schema, const TargetHistory& past,
                   std::initializer_list<Source> sources, bool was_negative);

  [[nodiscard]] const TargetHistory& past() const { return past_; }
  [[nodiscard]] Index horizon() const { return schema_.horizon; }
  /// The first origin that a member serves, which may lie beyond the history.
  [[nodiscard]] std::optional<Index> first_served() const { return first_served_; }
  [[nodiscard]] bool serves(Index origin) const {
    return first_served_ && origin >= *first_served_;
  }
  /// That origin or, if the history is too short for it, the first with a value before it.
  [[nodiscard]] Index first_origin() const {
    return serves(past_.series().history) ? *first_served_ : past_.start() + 1;
  }
  /// The first ensemble's, without differences.
  [[nodiscard]] const PointTransform& warp() const { return warp_; }
  /// Whether that ensemble gives the means of counts.
  [[nodiscard]] bool counts() const { return counts_; }
  /// Whether it aims at the mean, and so is judged by its squared errors.
  [[nodiscard]] bool aims_at_mean() const { return aims_at_mean_; }

  /// The horizon's values for each origin in turn. Origins lie after the first value and no later
  /// than the end of the history.
  [[nodiscard]] std::vector<double> forecast(Origins origins) const;

  /// The step after this target's last value. Other targets of the series may go on for longer.
  [[nodiscard]] Index own_end() const;
  /// The values of the series' steps ahead. Those beyond the horizon are forecast recursively: from
  /// a history that ends in earlier forecasts.
  [[nodiscard]] std::vector<double> forecast_ahead() const;

  /// Whether some member runs from the start of the series for each call, so that origins are best
  /// given all at once.
  [[nodiscard]] bool runs_through() const { return runs_through_; }

  /// How many of so many origins to take at a time, so that only some forecasts are in memory.
  [[nodiscard]] Index piece(Index origins) const;

  /// Raises `value` to zero if forecasts from `origin` may not be negative.
  [[nodiscard]] double bound(Index origin, double value) const {
    return value <= 0 && !was_negative_ && !past_.was_negative(origin) ? 0 : value;
  }

 private:
  struct ScaledEnsemble {
    const Ensemble& ensemble;
    const SeriesScale& scale;
    ScaledSeries scaled;
  };

  void add(const Ensemble& ensemble, const SeriesScale& scale);
  /// The seasonal naive forecast, or the naive one where that place in the season has had no value.
  [[nodiscard]] double fallback(Index origin, Index ahead) const;

  /// As forecast(), for one member, with NaN where it has too few steps.
  [[nodiscard]] std::vector<double> run(const ScaledEnsemble& own, const SeriesMember& member,
                                        Origins origins) const;

  Device& device_;
  const Schema& schema_;
  const TargetHistory& past_;
  bool was_negative_;
  std::vector<ScaledEnsemble> ensembles_;
  std::optional<Index> first_served_;
  PointTransform warp_;
  bool counts_ = false;
  bool runs_through_ = false;
  bool aims_at_mean_ = false;
};

}  // namespace shoal
