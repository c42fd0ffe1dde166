#pragma once

#include <array>
#include <span>
#include <vector>

#include "model/forecast/quantile_level.h"
#include "model/forecast/window_forecaster.h"

namespace shoal {

/// How far from its forecasts a series' values have fallen, from which any quantile follows. Models
/// that have no mixing nets take their quantiles from it.
struct Intervals {
  /// The grid holds the errors' quantiles at z = -2.5, -2.25, ... 2.5.
  static constexpr Index kGridPoints = 21;

  PointTransform warp{};
  bool relative = false;  ///< Errors are shares of the forecast, as suits counts.
  double unit = 0;  ///< Else they are in the mean of this and the latest change over a season.
  std::vector<double> widths{};  ///< The mean error at each step ahead.
  std::vector<double> grid{};    ///< In those widths. Empty if no error could be measured.

  /// From recent forecasts.
  static Intervals measure(const WindowForecaster& forecaster);

  /// For each level in turn, the horizon's quantiles. NaN with no grid.
  [[nodiscard]] std::vector<double> quantiles(const WindowForecaster& forecaster, Index origin,
                                              std::span<const double> forecast,
                                              std::span<const QuantileLevel> levels) const;
  /// The same for WindowForecaster::forecast_ahead().
  [[nodiscard]] std::vector<double> quantiles_ahead(const WindowForecaster& forecaster,
                                                    std::span<const double> forecast,
                                                    std::span<const QuantileLevel> levels) const;

 private:
  [[nodiscard]] double unit_at(const TargetHistory& past, Index origin) const;
  /// Beyond the horizon it grows as the series' own changes over so many steps do.
  [[nodiscard]] double width_at(const TargetHistory& past, Index ahead) const;
};

}  // namespace shoal
