#pragma once

#include <optional>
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
  struct Line {
    std::string name;
    Index from = 0;
    std::vector<double> values{};
    std::vector<double> band{};  ///< The low limits, then the high ones; or empty.
  };
  /// A known column, at each of `ticks`.
  struct Input {
    std::string name;
    std::vector<double> values{};
  };

  Index first = 0;      ///< The step of the series at which it begins. Places count from there.
  bool is_cut = false;  ///< Whether the series has values before that.
  /// Of the steps of `actual`, of any up to the first step ahead, and of the steps ahead.
  std::vector<Tick> ticks{};
  std::string times{};  ///< Those as the user's file writes them, each with a newline after it.
  std::vector<double> actual{};
  /// The same with its gaps filled as the model fills them. Empty if it has none.
  std::vector<double> filled{};
  std::vector<Line> lines{};
  bool is_mean = false;         ///< Whether the forecast ahead is of means, or else of medians.
  std::vector<double> means{};  ///< Those that go with the medians, if the model has them.
  bool has_stopped = false;     ///< Whether its rows end before those of the file do.
  std::vector<Input> inputs{};
  /// The first place ahead at which a known column has no value, and so keeps its last.
  std::optional<Index> unplanned{};

  /// The history's last few seasons and horizons, with `lines`, whose places count from the series'
  /// start. It reaches back to the first of them, within a limit.
  static PlotData of(const TargetHistory& past, const Times& times, std::vector<Line> lines = {});

  /// The forecast from the end of the history.
  void add_forecast(std::string name, const Forecaster& forecaster,
                    std::span<const QuantileLevel> band);
  /// Unless they are of other steps than those that it shows.
  void add_held_out(const Series& series, const HeldOutForecasts& forecasts);
  /// The first few known columns that one line can show, and that vary. Also sets `unplanned`.
  void add_known(const Schema& schema, const Series& series);

  /// One for each of `ticks`.
  [[nodiscard]] std::vector<std::string_view> time_texts() const;
  /// The line that lies beyond the history, or null.
  [[nodiscard]] const Line* ahead() const;
  /// At a place in the history: the actual value, or else what fills its gap.
  [[nodiscard]] double value(Index place) const {
    return (filled.empty() ? actual : filled)[place];
  }
};

}  // namespace shoal
