#include "data/time/closed_dates.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "io/dates/civil.h"

namespace shoal {
namespace {

constexpr Index kLeapYearStart = *civil::day_from({2000, 1, 1});

Index place_in_year(Tick tick) {
  const civil::Date date = civil::date_of(civil::day_of(tick));
  return civil::first_day(civil::month_of({2000, date.month})) + date.day - 1 - kLeapYearStart;
}

/// Dates in a row that never have rows. They may pass the end of the year.
struct UnseenDates {
  Index begin = 0;
  Index end = 0;
  Index lacked = 0;  ///< Days on which the calendar has a step.
  Index years = 0;   ///< In which the file passes over some of those.
  Index last_gap = 0;
};

std::vector<UnseenDates> unseen_dates(const std::bitset<ClosedDates::kDates>& seen) {
  std::vector<UnseenDates> runs;
  for (Index date = 0; date < ClosedDates::kDates; ++date) {
    if (seen[date] || !seen[civil::floor_mod(date - 1, ClosedDates::kDates)]) continue;
    Index end = date;
    while (!seen[end % ClosedDates::kDates]) ++end;
    runs.push_back({date, end});
  }
  return runs;
}

/// Weekly steps, and weekends, hide where a season ends. A month's edge within reach is taken.
void keep_to_months(Index reach, UnseenDates& run) {
  const auto starts_month = [](Index date) {
    return civil::date_of(kLeapYearStart + date % ClosedDates::kDates).day == 1;
  };
  constexpr Index kShortestMonth = 28;
  if (run.end - run.begin < kShortestMonth) return;
  const auto nearest = [&](Index edge, Index direction) {
    for (Index date = edge; std::abs(date - edge) < reach; date += direction) {
      if (starts_month(date)) return date;
    }
    return edge;
  };
  run.begin = nearest(run.begin, 1);
  run.end = nearest(run.end + ClosedDates::kDates, -1) - ClosedDates::kDates;
}

}  // namespace

ClosedDates ClosedDates::find(std::span<const Tick> ticks, const Calendar& calendar) {
  constexpr Tick kYear = 365 * kTicksPerDay;
  const double step_days = calendar.step_ticks() / kTicksPerDay;
  if (ticks.empty() || ticks.back() - ticks.front() < kYear ||
      calendar.step_ticks() < civil::kMinute)
    return {};
  std::bitset<kDates> seen;
  double open_days = 0;
  for (std::size_t i = 0; i < ticks.size(); ++i) {
    if (i > 0 && civil::day_of(ticks[i]) == civil::day_of(ticks[i - 1])) continue;
    seen.set(place_in_year(ticks[i]));
    ++open_days;
  }
  std::vector<UnseenDates> runs = unseen_dates(seen);
  std::array<UnseenDates*, kDates> run_of{};
  for (UnseenDates& run : runs) {
    for (Index date = run.begin; date < run.end; ++date) run_of.at(date % kDates) = &run;
  }

  double other_days = 0;
  for (Index i = 1; i < std::ssize(ticks); ++i) {
    // A year with no rows at all says nothing about any date.
    if (ticks[i] - ticks[i - 1] >= kYear) continue;
    Index day = civil::day_of(ticks[i - 1]);
    Tick tick = ticks[i - 1];
    for (Index left = calendar.steps_between(tick, ticks[i]).value_or(0); left > 1; --left) {
      tick = calendar.next(tick);
      if (civil::day_of(tick) == day || civil::day_of(tick) == civil::day_of(ticks[i])) continue;
      day = civil::day_of(tick);
      UnseenDates* run = run_of.at(place_in_year(tick));
      if (run == nullptr) {
        ++other_days;
        continue;
      }
      ++run->lacked;
      run->years += std::exchange(run->last_gap, i) != i ? 1 : 0;
    }
  }
  for (const UnseenDates& run : runs) other_days += run.years < 2 ? double(run.lacked) : 0;

  // How often holes at the rate of the others would line up so by chance. They come in bursts, so
  // a long run proves little more than a short one.
  constexpr double kChance = 0.02;
  const double rate = std::max(0.01, other_days / (other_days + open_days));
  ClosedDates closed;
  for (UnseenDates& run : runs) {
    const auto evidence = static_cast<double>(std::min(run.lacked, 3 * run.years));
    if (run.years < 2 || kDates / std::max(1.0, step_days) * std::pow(rate, evidence) > kChance)
      continue;
    keep_to_months(std::max<Index>(4, std::llround(step_days) + 1), run);
    for (Index date = run.begin; date < run.end; ++date) closed.dates.set(date % kDates);
  }
  return closed;
}

bool ClosedDates::has(Tick tick) const {
  return dates.any() && dates[place_in_year(tick)];
}

}  // namespace shoal
