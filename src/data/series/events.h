#pragma once

#include <limits>
#include <vector>

#include "data/series/series.h"
#include "data/table/schema.h"

namespace shoal {

/// A place in or near an event, which has an effect of its own: such as two days before Easter.
struct EventTerm {
  static constexpr Index kMostOffset = 7;
  static constexpr Index kHours = 24;
  static constexpr Index kPerEvent = (2 * kMostOffset + 1) * kHours;

  Index event = 0;
  /// From the event's nearest date: in days, or in steps where those are longer or numbered.
  Index offset = 0;
  Index hour = 0;  ///< Of that day, where steps are shorter than that.

  /// As models hold it.
  [[nodiscard]] Index number() const {
    return event * kPerEvent + (offset + kMostOffset) * kHours + hour;
  }
};

struct EventStep {
  Index step = 0;
  EventTerm term{};
};

/// A series' steps in or near the schema's events, by event and then by step.
std::vector<EventStep> event_steps(const Schema& schema, const Series& series);

/// How many steps on each side of an event count as near it.
Index event_reach(const Schema& schema, const Calendar& calendar);

/// The weekday of a step as a bit, or 0 unless the steps are dated and at most a day long.
Index weekday_bit(const Schema& schema, const Series& series, Index step);

/// What events do to one series.
struct EventEffects {
  std::vector<Index> terms{};     ///< Their numbers, rising.
  std::vector<double> effects{};  ///< Of each of those, on the series' level.
  std::vector<Index> closing{};   ///< The terms at which the target is 0, rising.
  Index closed_weekdays = 0;      ///< On which it is always 0, so that events change nothing.
  /// The steps from this one on have no events. No model holds it.
  Index end = std::numeric_limits<Index>::max();

  /// For each step. It is empty if there are no terms.
  [[nodiscard]] std::vector<double> by_step(const Schema& schema, const Series& series) const;
  [[nodiscard]] std::vector<Index> closed_steps(const Schema& schema, const Series& series) const;
};

}  // namespace shoal
