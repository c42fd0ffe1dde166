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
  return best;
}

MonthRule MonthRule::fit_halves(std::span<const Tick> ticks) {
  const Tick time = recent_phase(ticks, kTicksPerDay);
  const std::array rules{MonthRule{15, false, time, 1}, MonthRule{16, false, time, 1},
                         MonthRule{kLastDay, false, time, 15}};
  return std::ranges::max(rules, {}, [&](const MonthRule& rule) { return rule.share(ticks); });
}

Index MonthRule::period_of(Tick tick) const {
  const civil::Date date = civil::date_of(civil::day_of(tick));
  const bool later = earlier_day > 0 && date.day > earlier_day + 7;
  return civil::month_of(date) * periods_per_month() + (later ? 1 : 0);
}

std::vector<Tick> MonthRule::periods_of(std::span<const Tick> ticks) const {
  std::vector<Tick> periods;
  periods.reserve(ticks.size());
  for (const Tick tick : ticks) periods.push_back(period_of(tick));
  return periods;
}

Tick MonthRule::in(Index period) const {
  const Index month = civil::floor_div(period, periods_per_month());
  const Index wanted = earlier_day > 0 && period % 2 == 0 ? earlier_day : day;
  Index found = civil::first_day(month) + std::min(wanted, civil::days_in(month)) - 1;
  while (business && civil::weekday(found) > 4) found += day == 1 ? 1 : -1;
  return found * kTicksPerDay + time;
}

double MonthRule::share(std::span<const Tick> ticks, Tick slack) const {
  return share_of(ticks, [&](Tick tick) { return std::abs(tick - in(period_of(tick))) <= slack; });
}

}  // namespace shoal
