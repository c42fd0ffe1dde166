#pragma once

#include "model/forecast/evidence.h"
#include "model/forecast/plot_data.h"
#include "model/forecast/series_score.h"

namespace shoal {

enum class Pooling { none, shared, blend, automatic };
constexpr Names<Pooling, 4> kPoolings{"pooling", {"none", "shared", "blend", "auto"}};

/// What a model holds for one target of one series, besides the members.
struct SeriesTarget {
  /// That of the run which fared worst, or why there is none.
  Status status = Status::not_started;
  bool falls_back = true;  ///< On the shipped net, or the naive forecast: no member serves it.
  bool was_negative = false;
  std::optional<SeriesScale> own_scale{};
  std::optional<SeriesScale> shared_scale{};
  Index held_out = 0;   ///< Steps that it was scored on before it trained on them.
  SeriesScore score{};  ///< On those; with none, on the steps that it trained on.
  Effects effects{};
  Combination combination{};
  Intervals intervals{};  ///< Empty, unless it was trained without mixing nets.
  /// Between the stages of training. No model file holds it.
  std::optional<Evidence> evidence{};
  /// For the plots of a model that has just been trained. No file holds them, since a forecast can
  /// repeat the user's rows.
  HeldOutForecasts held_out_forecasts{};
};

/// What a model knows of the series that a group was trained on.
struct SeriesInfo {
  std::string calendar{};  ///< In words.
  Index steps = 0;
  Index absent = 0;
  Tick last = 0;  ///< The latest step that its members have trained on.
  std::vector<SeriesTarget> targets{};

  /// "hourly, not daily", if `count` steps on `other` show that the series is not what it was.
  [[nodiscard]] std::optional<std::string> calendar_change(const std::string& other,
                                                           Index count) const {
    constexpr Index kTelling = 20;
    if (std::min(steps, count) < kTelling || calendar == other) return std::nullopt;
    return fmt::format("{}, not {}", other, calendar);
  }
};

}  // namespace shoal
