#pragma once

#include <array>
#include <limits>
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

/// What a series did at the same place in earlier cycles. It is quickest for one step after
/// another.
class EarlierCycles {
 public:
  /// `times` rise. The arguments must outlive it.
  EarlierCycles(const LongCycle& cycle, std::span<const Tick> times,
                std::span<const float> departures, Index season)
      : cycle_(cycle), times_(times), departures_(departures), season_(season) {
    places_.fill(-1);
  }

  /// The median of the departures at the place of `time`, or 0 if they are too few. It takes none
  /// that depends on a step from `origin` on.
  double at(Tick time, Index origin);

 private:
  /// So many cycles back, it remembers what it found last.
  static constexpr Index kRemembered = LongCycle::kMostEarlier + 2;

  struct Month {
    Index number = std::numeric_limits<Index>::min();
    Index first_day = 0;
    Index days = 0;
  };

  // Each is asked about a time so many cycles `back`.
  const Month& month(Index number, Index back);
  /// The first place whose time is not before `time`. There must be one.
  Index place_from(Tick time, Index back);

  const LongCycle& cycle_;
  std::span<const Tick> times_;
  std::span<const float> departures_;
  Index season_;
  std::array<Index, kRemembered> places_{};
  std::array<Month, kRemembered> months_{};
};

}  // namespace shoal
