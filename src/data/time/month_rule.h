#pragma once

#include <span>
#include <vector>

#include "data/time/clock.h"

namespace shoal {

/// When in its month a series has its step, if that comes every so many months or a few times a
/// month.
struct MonthRule {
  static constexpr int kLastDay = 31;

  int day = 1;            ///< A shorter month takes its last.
  bool business = false;  ///< The first or last day moves off a weekend, into its month.
  Tick time = 0;          ///< Of day.
  int earlier_day = 0;    ///< If there are two steps in a month,
  int earliest_day = 0;   ///< or three.
  /// If the step is the first such weekday from `day` on, or the month's last. Monday is 0.
  int weekday = -1;

  /// The one that most of `ticks` follow. There is at least one tick.
  static MonthRule fit(std::span<const Tick> ticks);
  /// As fit(), among the rules with two or three steps in a month.
  static MonthRule fit_parts(std::span<const Tick> ticks);

  [[nodiscard]] bool is_valid() const;
  [[nodiscard]] Index periods_per_month() const {
    return earliest_day > 0 ? 3 : earlier_day > 0 ? 2 : 1;
  }
  /// Periods are months or their parts, counted from January of year 0.
  [[nodiscard]] Index period_of(Tick tick) const;
  [[nodiscard]] std::vector<Tick> periods_of(std::span<const Tick> ticks) const;
  [[nodiscard]] Tick in(Index period) const;
  /// The share of `ticks` that lie within `slack` of their period's step.
  [[nodiscard]] double share(std::span<const Tick> ticks, Tick slack = 0) const;
};

}  // namespace shoal
