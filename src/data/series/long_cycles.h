#pragma once

#include <span>
#include <vector>

#include "data/time/calendar.h"

namespace shoal {

/// A cycle that is longer than the season: the week in hourly rows, the month, or the year. What a
/// series did at the same place in earlier cycles is an input of its forecast.
///
/// What it did at a step is that step's *departure*: its value less the median of the values up to
/// `reach` seasons either side, whole seasons away. For a slow cycle it is that median, less the
/// mean of those of the cycle that ends there.
struct LongCycle {
  Index months = 0;  ///< Its length is in these,
  Tick ticks = 0;    ///< or in these.
  Index reach = 1;
  Index slow_seasons = 0;         ///< For a slow cycle, the seasons in it; else 0.
  Index most = 1;                 ///< The earlier cycles that are looked at,
  Index least = 1;                ///< and that must have a value.
  bool hides_from_later = false;  ///< Whether the cycles after it see the series without it.

  /// Those that a calendar has beyond that season, shortest first.
  static std::vector<LongCycle> of(const Calendar& calendar, Index season, bool dated);

  [[nodiscard]] bool is_day_of_year() const { return !hides_from_later && slow_seasons == 0; }

  /// Of each step; NaN where its value is.
  [[nodiscard]] std::vector<float> departures(std::span<const double> values, Index season) const;

  static constexpr Index kMostEarlier = 12;
};

/// A time that is forecast from the steps before `origin`.
struct TimeAhead {
  Tick time;
  Index origin;
};

/// For each that is `wanted`, the median of the departures at the same place in earlier cycles, or
/// 0 if they are too few. It takes none that depends on a step from the origin on. `times` rise,
/// and each has a departure. It is quickest if each wanted time is near the one before.
std::vector<double> earlier_departures(const LongCycle& cycle, std::span<const Tick> times,
                                       std::span<const float> departures, Index season,
                                       std::span<const TimeAhead> wanted);

}  // namespace shoal
