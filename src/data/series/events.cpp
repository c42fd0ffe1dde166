#include "data/series/events.h"

#include <algorithm>
#include <cmath>

#include "data/table/groups.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

/// Measures the way from an event to a step, in days, months or steps.
class EventDistance {
 public:
  EventDistance(const Schema& schema, const Calendar& calendar) : dated_(schema.clock->dated()) {
    constexpr double kMonth = 30.44;
    const double days = calendar.step_ticks() / civil::kDay;
    in_months_ = dated_ && days > 27;
    has_hours_ = dated_ && days < 1;
    const double length = !dated_ ? calendar.step_ticks() : in_months_ ? days / kMonth : days;
    length_ = std::llround(std::clamp(length, 1.0, 1e18));
    reach_ = !dated_      ? 3
             : has_hours_ ? 2
                          : std::clamp<Index>(std::llround(14 / days), 1, EventTerm::kMostOffset);
    steps_ = has_hours_ ? std::llround(static_cast<double>(reach_) / days) : reach_;
  }

  [[nodiscard]] Index reach() const { return reach_; }
  [[nodiscard]] Index reach_in_steps() const { return steps_; }
  [[nodiscard]] Index unit_of(Tick tick) const {
    if (!dated_ || has_hours_) return tick;
    return in_months_ ? civil::month_of(civil::date_of(civil::day_of(tick))) : civil::day_of(tick);
  }
  /// A step has the events from its own unit up to the next step's. For shorter steps, days
  /// count from the event's own time.
  [[nodiscard]] WideTick offset(Index step_unit, Index event_unit) const {
    if (has_hours_) return civil::floor_div(step_unit - event_unit, civil::kDay);
    return -civil::floor_div(WideTick{event_unit} - step_unit, length_);
  }
  [[nodiscard]] Index hour_of(Tick tick, Tick event) const {
    return has_hours_ ? civil::floor_mod(tick - event, civil::kDay) / civil::kHour : 0;
  }

 private:
  bool dated_;
  bool in_months_;
  bool has_hours_;
  Index length_;
  Index reach_;
  Index steps_;
};

}  // namespace

Index event_reach(const Schema& schema, const Calendar& calendar) {
  return EventDistance(schema, calendar).reach_in_steps();
}

Index weekday_bit(const Schema& schema, const Series& series, Index step) {
  if (!schema.clock->dated() || series.calendar.step_ticks() > civil::kDay) return 0;
  return Index{1} << civil::weekday(civil::day_of(series.ticks[step] + schema.events->zone));
}

std::vector<EventStep> event_steps(const Schema& schema, const Series& series) {
  std::vector<EventStep> found;
  if (!schema.events || series.ticks.empty()) return found;
  const EventDistance distance(schema, series.calendar);
  const std::vector<EventCalendar::Date> dates =
      schema.events->dates_of(split_id(std::string(series.id), schema.by.size()));
  const std::span<const Tick> ticks = series.ticks;
  const auto written = [&](Tick tick) { return tick + schema.events->zone; };
  for (const auto& [event, tick] : dates) {
    const auto offset_of = [&, unit = distance.unit_of(tick)](Tick of_step) {
      return distance.offset(distance.unit_of(written(of_step)), unit);
    };
    if (offset_of(ticks.front()) > distance.reach() || offset_of(ticks.back()) < -distance.reach())
      continue;
    Index step =
        std::ranges::lower_bound(ticks, WideTick{-distance.reach()}, {}, offset_of) - ticks.begin();
    for (; step < series.steps() && offset_of(ticks[step]) <= distance.reach(); ++step) {
      const EventTerm term{event, static_cast<Index>(offset_of(ticks[step])),
                           distance.hour_of(written(ticks[step]), tick)};
      const bool is_new =
          found.empty() || found.back().term.event != event || found.back().step < step;
      // Else it is also near an earlier date, whose steps end the list without a gap.
      EventTerm& own = is_new ? found.emplace_back(EventStep{step, term}).term
                              : found.end()[step - found.back().step - 1].term;
      if (std::abs(term.offset) < std::abs(own.offset)) own = term;
    }
  }
  return found;
}

std::vector<double> EventEffects::by_step(const Schema& schema, const Series& series) const {
  if (terms.empty()) return {};
  std::vector<double> sums(series.steps());
  for (const auto& [step, term] : event_steps(schema, series)) {
    const auto place = std::ranges::lower_bound(terms, term.number());
    if (place != terms.end() && *place == term.number() && step < end &&
        (closed_weekdays & weekday_bit(schema, series, step)) == 0)
      sums[step] += effects[place - terms.begin()];
  }
  return sums;
}

std::vector<Index> EventEffects::closed_steps(const Schema& schema, const Series& series) const {
  std::vector<Index> closed;
  if (closing.empty()) return closed;
  for (const auto& [step, term] : event_steps(schema, series)) {
    if (step < end && std::ranges::binary_search(closing, term.number())) closed.push_back(step);
  }
  return closed;
}

}  // namespace shoal
