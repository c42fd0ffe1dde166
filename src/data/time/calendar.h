#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/time/clock.h"
#include "data/time/month_rule.h"
#include "data/time/opening_times.h"

namespace shoal {

/// The times at which a series has a step: every so many ticks or months, but for the weekdays and
/// hours at which it is closed. Where holidays or jitter move rows, a tick near a step (for months,
/// in its month) counts as that step.
class Calendar {
 public:
  Calendar() = default;

  /// That of one series, whose `ticks` rise. None if it has fewer than two.
  static std::optional<Calendar> of(std::span<const Tick> ticks, bool dated);
  /// The one step that all of these series share, however sparse each is. It is never closed. With
  /// no two ticks in any series, it follows from the ticks of all together, or is a day or 1.
  /// Rows that break up to 5% of 20 or more neighbouring pairs are strays, and lie on no step.
  static Calendar common(std::span<const std::span<const Tick>> series, bool dated);

  /// The first step after `tick`. Throws if a Tick cannot hold it.
  [[nodiscard]] Tick next(Tick tick) const;
  /// How many calls of next() lead from `from` to `to`, or none if they miss it. In constant time.
  [[nodiscard]] std::optional<Index> steps_between(Tick from, Tick to) const;

  /// Whether its steps lie at fixed times. Otherwise each series counts them from its own rows.
  [[nodiscard]] bool is_anchored() const { return origin_.has_value(); }
  /// Whether some weekdays or hours have no steps.
  [[nodiscard]] bool closes() const;
  /// The ticks from any step to the next, if those are always as many.
  [[nodiscard]] std::optional<Tick> plain_step() const;
  /// Ticks in a step while it is open; for months, their mean.
  [[nodiscard]] double step_ticks() const;
  /// Steps in the cycles that dates suggest, shortest first: 24 and 168 for hours, 5 for business
  /// days, 7 for days, 52 for weeks, 12 for months. None for numbers and years.
  [[nodiscard]] std::vector<Index> seasons() const;
  /// For the summary: "hourly", "business days", "month ends", "steps of 5". `decimals` is that of
  /// the Clock.
  [[nodiscard]] std::string describe(Index decimals = 0) const;

  void serialize(auto& archive) {
    archive(step_, dated_, origin_, slack_, open_);
    archive.raw(months_);
  }

 private:
  friend struct CalendarJson;

  /// The last step that a tick has reached, and whether it counts as that step.
  struct Position {
    WideTick slot = 0;
    bool on_step = false;
  };

  Calendar(Tick step, bool dated) : step_(step), dated_(dated) {}
  /// `rival_share` is the share of gaps that a fixed step explains.
  static std::optional<Calendar> of_months(std::span<const Tick> ticks, MonthRule rule,
                                           double rival_share);
  static Calendar of_step(std::span<const Tick> ticks, Tick step, bool dated);
  /// The step, in the periods of `months` if set, that all but a few neighbouring rows keep.
  static std::optional<Calendar> prevailing(std::span<const std::span<const Tick>> series,
                                            std::optional<MonthRule> months, bool dated);

  [[nodiscard]] WideTick origin_for(Tick tick) const;
  [[nodiscard]] Position place(Tick tick, WideTick origin) const;

  Tick step_ = 1;  ///< In the periods of `months_` if it is set, as is `origin_`.
  bool dated_ = false;
  std::optional<Tick> origin_;  ///< Of slot 0. Without it, steps count from any tick.
  Tick slack_ = 0;              ///< How far a row may lie from its step.
  std::optional<MonthRule> months_;
  OpeningTimes open_;
};

}  // namespace shoal
