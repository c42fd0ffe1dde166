#pragma once

#include <string>
#include <vector>

#include "data/time/times.h"
#include "model/forecast/forecaster.h"

namespace shoal {

/// Forecasts of the latest held-out steps, end to end.
struct HeldOutForecasts {
  Tick first = 0;
  std::vector<double> values{};

  /// For the steps from `boundary` on that a plot shows.
  static HeldOutForecasts of(const Forecaster& forecaster, Index boundary);
};

/// The end of a series with some forecasts of it, for the report's plot.
struct PlotData {
  struct Label {
    Index at = 0;
    std::string text;
  };
  struct Line {
    std::string name;
    Index from = 0;
    std::vector<double> values{};
    std::vector<double> band{};  ///< The low limits, then the high ones; or empty.
  };

  Index first = 0;  ///< The step of the series at which it begins. Places count from there.
  std::vector<double> actual{};
  std::vector<Label> labels{};
  std::vector<Line> lines{};

  /// The history's last few seasons and horizons, with `lines`, whose places count from the series'
  /// start. It reaches back to the first of them, within a limit.
  static PlotData of(const TargetHistory& past, const Times& times, std::vector<Line> lines = {});

  /// The forecast from the end of the history.
  void add_forecast(std::string name, const Forecaster& forecaster,
                    std::span<const QuantileLevel> band);
  /// Unless they are of other steps than those that it shows.
  void add_held_out(const Series& series, const HeldOutForecasts& forecasts);
};

}  // namespace shoal
