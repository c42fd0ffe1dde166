#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/options/settings.h"
#include "model/forecast/forecaster.h"

namespace shoal {

/// One series' forecast from one origin.
struct ForecastRows {
  std::string id;
  std::vector<Tick> ticks{};  ///< A row for each.
  Tick cutoff = 0;            ///< The last step of its history, or a fold's.
  /// For each target: the horizon's true values, its forecasts, then each level's quantiles.
  /// Empty if it has no forecast.
  std::vector<std::vector<double>> targets{};
  /// For each target, what forecast_parts() gives. Either may be empty.
  std::vector<std::vector<double>> parts{};
  /// For each target, the times of the history's first and last value, if it has any.
  std::vector<std::optional<std::pair<Tick, Tick>>> extents{};
  std::optional<Tick> trained_until{};  ///< In a backtest with --refit.

  /// With the steps ahead of `series`, and no forecasts yet.
  static ForecastRows ahead_of(const Series& series, std::string_view id);
  /// For an id with no history: at each step the median forecast of `others`, and quantiles that
  /// also span the differences between them.
  static ForecastRows typical_of(std::span<const ForecastRows> others, const Schema& schema,
                                 std::span<const QuantileLevel> levels);
  /// `forecast` is that of its steps ahead, with the quantiles.
  void set(const TargetHistory& past, std::span<const double> forecast);
};

/// The levels of --quantiles, rising and each once.
std::vector<QuantileLevel> levels_of(const Settings& settings);

/// The outermost two of those, or else the 80% interval's.
std::array<QuantileLevel, 2> band_of(const Settings& settings);

/// The ids and the time. `with_cutoffs` adds `cutoff`, and `trained_until` if some rows have that.
Frame key_columns(const Schema& schema, const Times& times, std::span<const ForecastRows> all,
                  bool with_cutoffs);

/// In a backtest's table: the target's name, or `actual_NAME` if that could be another column's.
std::string truth_name(const Target& target);

/// The ids, the time, `prediction` and the quantiles. `with_truth` adds the cutoffs and the
/// targets.
Frame forecast_table(const Schema& schema, const Times& times, std::span<const ForecastRows> all,
                     std::span<const QuantileLevel> levels, bool with_truth);

/// Adds the parts to that table. The level takes whatever the others leave of a forecast.
void add_forecast_parts(const Schema& schema, std::span<const ForecastRows> all, Frame& table);

}  // namespace shoal
