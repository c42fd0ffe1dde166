#include "data/time/month_rule.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "data/time/usual_step.h"
#include "io/dates/civil.h"

namespace shoal {

MonthRule MonthRule::fit(std::span<const Tick> ticks) {
  std::array<Index, kLastDay + 1> votes{};
  for (const Tick tick : ticks) {
    const civil::Date date = civil::date_of(civil::day_of(tick));
    const int last = date.day == civil::days_in(civil::month_of(date)) ? kLastDay : date.day;
    for (int day = date.day; day <= last; ++day) ++votes[day];
  }
  const auto most = std::ranges::max_element(votes);
  const Tick time = recent_phase(ticks, kTicksPerDay);
  MonthRule best{votes.back() == *most ? kLastDay : static_cast<int>(most - votes.begin()), false,
                 time};
  for (const MonthRule rule : {MonthRule{kLastDay, true, time}, MonthRule{1, true, time}}) {
    const double lead = rule.share(ticks) - best.share(ticks);
    const bool odd_day = best.day != 1 && best.day != kLastDay;
    if (lead > 0 || (lead == 0 && odd_day && rule.share(ticks) > 0)) best = rule;
  }
  // Three rows can share a weekday by chance.
  const Index last = civil::day_of(ticks.back());
  for (const int day : {std::min(22, (civil::date_of(last).day - 1) / 7 * 7 + 1), kLastDay}) {
    const MonthRule rule{
        .day = day, .time = time, .weekday = static_cast<int>(civil::weekday(last))};
    if (ticks.size() > 4 && rule.share(ticks) > std::max(0.5, best.share(ticks))) best = rule;
  }
  return best;
}

MonthRule MonthRule::fit_parts(std::span<const Tick> ticks) {
  const Tick time = recent_phase(ticks, kTicksPerDay);
  std::vector<MonthRule> rules{{15, false, time, 1},
                               {16, false, time, 1},
                               {kLastDay, false, time, 15},
                               {21, false, time, 11, 1},
                               {kLastDay, false, time, 20, 10}};
  const auto day_from_end = [&](std::size_t i) {
    return civil::date_of(civil::day_of(ticks[ticks.size() - i])).day;
  };
  // Other days take more evidence, since every second week also falls on them twice.
  if (ticks.size() > 6) {
    const auto [earlier, later] = std::minmax({day_from_end(1), day_from_end(2)});
    if (const MonthRule rule{later, false, time, earlier}; rule.is_valid() && later < 29)
      rules.push_back(rule);
  }
  return std::ranges::max(rules, {}, [&](const MonthRule& rule) { return rule.share(ticks); });
}

bool MonthRule::is_valid() const {
  const auto precedes = [](int step, int next) {
    return step == 0 || (step > 0 && step < 21 && step + 7 < next);
  };
  const bool is_plain = !business && weekday == -1;
  const bool has_weekday =
      !business && weekday >= 0 && weekday < 7 && (day <= 22 || day == kLastDay);
  const bool is_business = weekday == -1 && (day == 1 || day == kLastDay);
  return day >= 1 && day <= kLastDay && time >= 0 && time < kTicksPerDay &&
         precedes(earliest_day, earlier_day) && precedes(earlier_day, day) &&
         (is_plain || (earlier_day == 0 && (has_weekday || is_business)));
}

Index MonthRule::period_of(Tick tick) const {
  const civil::Date date = civil::date_of(civil::day_of(tick));
  const auto is_past = [&](int step, int next) {
    return step > 0 && date.day > std::min(step + 7, (step + next) / 2) ? 1 : 0;
  };
  return civil::month_of(date) * periods_per_month() + is_past(earliest_day, earlier_day) +
         is_past(earlier_day, day);
}

std::vector<Tick> MonthRule::periods_of(std::span<const Tick> ticks) const {
  std::vector<Tick> periods;
  periods.reserve(ticks.size());
  for (const Tick tick : ticks) periods.push_back(period_of(tick));
  return periods;
}

Tick MonthRule::in(Index period) const {
  const Index month = civil::floor_div(period, periods_per_month());
  const Index wanted = std::array{day, earlier_day, earliest_day}.at(
      periods_per_month() - 1 - civil::floor_mod(period, periods_per_month()));
  Index found = civil::first_day(month) + std::min(wanted, civil::days_in(month)) - 1;
  while (business && civil::weekday(found) > 4) found += day == 1 ? 1 : -1;
  while (weekday >= 0 && civil::weekday(found) != weekday) found += day == kLastDay ? -1 : 1;
  return found * kTicksPerDay + time;
}

double MonthRule::share(std::span<const Tick> ticks, Tick slack) const {
  return share_of(ticks, [&](Tick tick) { return std::abs(tick - in(period_of(tick))) <= slack; });
}

}  // namespace shoal
