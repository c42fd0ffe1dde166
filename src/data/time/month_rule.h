#pragma once

#include <span>
#include <vector>

#include "data/time/clock.h"

namespace shoal {

/// When in its month a semi-monthly, monthly, quarterly or yearly series has its step.
struct MonthRule {
  static constexpr int kLastDay = 31;

  int day = 1;            ///< A shorter month takes its last.
  bool business = false;  ///< The first or last day moves off a weekend, into its month.
  Tick time = 0;          ///< Of day.
  int earlier_day = 0;    ///< If there are two steps in a month.

  /// The one that most of `ticks` follow. There is at least one tick.
  static MonthRule fit(std::span<const Tick> ticks);
  /// As fit(), among the rules with two steps in a month.
  static MonthRule fit_halves(std::span<const Tick> ticks);

  [[nodiscard]] Index periods_per_month() const { return earlier_day > 0 ? 2 : 1; }
  /// Periods are months or their halves, counted from January of year 0.
  [[nodiscard]] Index period_of(Tick tick) const;
  [[nodiscard]] std::vector<Tick> periods_of(std::span<const Tick> ticks) const;
  [[nodiscard]] Tick in(Index period) const;
  /// The share of `ticks` that lie within `slack` of their period's step.
  [[nodiscard]] double share(std::span<const Tick> ticks, Tick slack = 0) const;
};

}  // namespace shoal
