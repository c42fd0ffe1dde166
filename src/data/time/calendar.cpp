#include "data/time/calendar.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "data/time/number_time.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

struct StepUnit {
  Tick size;
  std::string_view noun;
  std::string_view adverb;
};

constexpr std::array<StepUnit, 3> kMonthUnits{
    {{12, "year", "yearly"}, {3, "quarter", "quarterly"}, {1, "month", "monthly"}}};
constexpr std::array<StepUnit, 7> kTickUnits{{{civil::kWeek, "week", "weekly"},
                                              {civil::kDay, "day", "daily"},
                                              {civil::kHour, "hour", "hourly"},
                                              {civil::kMinute, "minute", "every minute"},
                                              {civil::kSecond, "second", "every second"},
                                              {1000, "millisecond", "every millisecond"},
                                              {1, "microsecond", "every microsecond"}}};

const StepUnit& largest_unit(std::span<const StepUnit> units, Tick step) {
  return *std::ranges::find_if(units, [&](const StepUnit& unit) { return step % unit.size == 0; });
}

std::string describe_step(const StepUnit& unit, Tick step) {
  return step == unit.size ? std::string(unit.adverb)
                           : "every " + count_of(step / unit.size, unit.noun);
}

std::string describe_months(const MonthRule& rule, Tick step) {
  if (rule.earlier_day > 0) return rule.earliest_day > 0 ? "three times a month" : "twice a month";
  const StepUnit& unit = largest_unit(kMonthUnits, step);
  const bool ends = rule.day == MonthRule::kLastDay;
  if (rule.weekday >= 0 || (!ends && !rule.business)) return describe_step(unit, step);
  const auto days = fmt::format("{}{} {}", rule.business ? "business " : "",
                                step == unit.size ? unit.noun : "month", ends ? "ends" : "starts");
  return step == unit.size ? days : fmt::format("{}, every {} months", days, step);
}

/// From Monday on.
std::array<Index, 7> steps_by_weekday(const OpeningTimes& open, Tick step) {
  const Index slots = kTicksPerDay / step;
  std::array<Index, 7> steps{};
  for (Index day = 0; day < 7; ++day) {
    steps[day] = static_cast<Index>(open.rank((day + 1) * slots) - open.rank(day * slots));
  }
  return steps;
}

}  // namespace

WideTick Calendar::origin_for(Tick tick) const {
  return origin_ ? *origin_ : months_ ? months_->period_of(tick) : tick;
}

Calendar::Position Calendar::place(Tick tick, WideTick origin) const {
  if (months_) {
    const Index period = months_->period_of(tick);
    const Tick late = slack_ > 0 ? 0 : tick - months_->in(period);
    const WideTick since = period - origin - (late < 0 ? 1 : 0);
    return {civil::floor_div(since, step_), late == 0 && since % step_ == 0};
  }
  const WideTick since = tick - origin + slack_;
  const WideTick slot = civil::floor_div(since, step_);
  return {slot, since - slot * step_ <= 2 * slack_};
}

Tick Calendar::next(Tick tick) const {
  constexpr Index kMonthLimit = 30'000 * 12;  // Within the years of std::chrono.
  const WideTick origin = origin_for(tick);
  const WideTick at = origin + open_.first_from(place(tick, origin).slot + 1) * step_;
  if (months_ && at < kMonthLimit * months_->periods_per_month()) {
    return months_->in(static_cast<Index>(at));
  }
  const WideTick limit = WideTick{civil::first_day(kMonthLimit)} * kTicksPerDay;
  if (const auto found = narrow_tick(at); found && !months_ && (!dated_ || at < limit))
    return *found;
  fail("the next step is later than the last time that shoal can store; forecast fewer steps");
}

std::optional<Index> Calendar::steps_between(Tick from, Tick to) const {
  if (to <= from) return to == from ? std::optional<Index>(0) : std::nullopt;
  // Most pairs of rows are neighbours on a plain grid, which needs no wide division.
  if (!months_ && !closes() && WideTick{to} - from == step_ &&
      (!origin_ || (*origin_ >= 0 && from >= 0 && (from - *origin_) % step_ == 0)))
    return 1;
  const WideTick origin = origin_for(from);
  const Position end = place(to, origin);
  const WideTick reached = open_.rank(end.slot + 1);
  if (!end.on_step || reached == open_.rank(end.slot)) return std::nullopt;
  const WideTick steps = reached - open_.rank(place(from, origin).slot + 1);
  return steps > 0 ? narrow_tick(steps) : std::nullopt;
}

std::optional<Tick> Calendar::plain_step() const {
  return months_ || closes() ? std::nullopt : std::optional(step_);
}

bool Calendar::closes() const {
  return open_.closes();
}

double Calendar::step_ticks() const {
  constexpr double kMeanMonth = 365.2425 / 12 * kTicksPerDay;
  return static_cast<double>(step_) * (months_ ? kMeanMonth / months_->periods_per_month() : 1);
}

std::vector<Index> Calendar::seasons() const {
  std::vector<Index> seasons;
  const auto add = [&](Tick cycle, Tick step) {
    if (cycle > step && cycle % step == 0) seasons.push_back(cycle / step);
  };
  if (!dated_) return seasons;
  if (months_) {
    add(12 * months_->periods_per_month(), step_);
  } else if (step_ < civil::kMinute) {
    add(civil::kMinute, step_);
    add(civil::kHour, step_);
  } else if (closes()) {
    add(std::ranges::max(steps_by_weekday(open_, step_)), 1);
    add(static_cast<Index>(open_.rank(civil::kWeek / step_)), 1);
    seasons.erase(std::unique(seasons.begin(), seasons.end()), seasons.end());
  } else {
    add(civil::kDay, step_);
    add(civil::kWeek, step_);
    if (step_ % civil::kWeek == 0) add(52 * civil::kWeek, step_);
  }
  return seasons;
}

std::string Calendar::describe(Index decimals) const {
  if (!dated_) return "steps of " + write_number_time(step_, decimals);
  if (months_) return describe_months(*months_, step_);
  std::string text = describe_step(largest_unit(kTickUnits, step_), step_);
  if (!closes()) return text;

  constexpr std::array<std::string_view, 7> kDays{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
  const std::array<Index, 7> steps = steps_by_weekday(open_, step_);
  std::vector<std::string_view> closed;
  for (std::size_t day = 0; day < 7; ++day) {
    if (steps[day] == 0) closed.push_back(kDays[day]);
  }
  const bool business = closed.size() == 2 && closed[0] == "Sat";
  if (business && step_ == kTicksPerDay) return "business days";
  const auto partial = [&](Index count) { return count > 0 && count < kTicksPerDay / step_; };
  if (std::ranges::any_of(steps, partial)) text += " in opening hours";
  if (closed.empty()) return text;
  return business ? text + " on business days"
                  : fmt::format("{} except {}", text, fmt::join(closed, ", "));
}

}  // namespace shoal
