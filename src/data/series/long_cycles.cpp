#include "data/series/long_cycles.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/statistics.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

/// The place of `time` among `times`, or -1. Steps are nearly regular, `rate` to a tick, so it
/// first looks near a guess.
Index place_of(std::span<const Tick> times, double rate, Tick time) {
  constexpr Index kNear = 8;
  const Index last = std::ssize(times) - 1;
  const double guess =
      (static_cast<double>(time) - static_cast<double>(times.front())) * rate + 0.5;
  Index place = std::min(static_cast<Index>(guess), last);
  if (times[std::max<Index>(place - kNear, 0)] > time ||
      times[std::min(place + kNear, last)] < time)
    place = std::ranges::lower_bound(times, time) - times.begin();
  while (times[place] > time) --place;
  while (times[place] < time) ++place;
  return times[place] == time ? place : -1;
}

}  // namespace

std::vector<LongCycle> LongCycle::of(const Calendar& calendar, Index season, bool dated) {
  const double step = calendar.step_ticks();
  std::vector<LongCycle> cycles;
  if (!dated) {
    // Such seasons are days, counted in hours or parts of them.
    if (season % 24 == 0 && season % 7 != 0 && step * static_cast<double>(season) < 1e15)
      cycles.push_back({.ticks = 7 * season * static_cast<Tick>(step),
                        .reach = 3,
                        .most = 8,
                        .hides_from_later = true});
    return cycles;
  }
  if (step > civil::kDay) return cycles;
  // The season, in time. Closed steps make that more than its steps take.
  const std::vector<Index> usual = calendar.seasons();
  const bool is_week = calendar.closes() && !usual.empty() && season == usual.back();
  const bool is_day = calendar.closes() && !usual.empty() && season == usual.front();
  const double days = is_week ? 7 : is_day ? 1 : step * static_cast<double>(season) / civil::kDay;
  const auto seasons_in = [&](double span) { return std::max<Index>(1, std::lround(span / days)); };
  const auto add = [&](double length, LongCycle cycle) {
    // With very many seasons in it, a cycle would take long and say little.
    if (length > 2 * days && length < 400 * days) cycles.push_back(cycle);
  };
  add(1, {.ticks = civil::kDay, .reach = seasons_in(0.5), .most = 8, .hides_from_later = true});
  add(7, {.ticks = civil::kWeek, .reach = seasons_in(3), .most = 8, .hides_from_later = true});
  if (step < civil::kHour) return cycles;
  add(30, {.months = 1,
           .reach = seasons_in(14),
           .most = kMostEarlier,
           .least = 2,
           .hides_from_later = true});
  const Index reach = seasons_in(42);
  add(365, {.months = 12, .reach = reach, .most = 5});
  add(364, {.ticks = 52 * civil::kWeek, .reach = reach, .most = 5});
  add(364,
      {.ticks = 52 * civil::kWeek, .reach = reach, .slow_seasons = seasons_in(364), .most = 5});
  return cycles;
}

std::vector<float> LongCycle::departures(std::span<const double> values, Index season) const {
  const Index count = std::ssize(values);
  std::vector<float> all(count, NAN);
  std::vector<double> near;
  for (Index step = 0; step < count; ++step) {
    if (std::isnan(values[step])) continue;
    near.clear();
    for (Index other = std::max(step - reach * season, step % season);
         other < std::min(count, step + reach * season + 1); other += season) {
      if (!std::isnan(values[other])) near.push_back(values[other]);
    }
    const double median = median_of(near);
    if (slow_seasons == 0) {
      all[step] = static_cast<float>(values[step] - median);
      continue;
    }
    // In the first cycle, it is that whole cycle.
    const Index first = std::max(step - (slow_seasons - 1) * season, step % season);
    double sum = 0;
    double known = 0;
    for (Index other = first; other < std::min(count, first + slow_seasons * season);
         other += season) {
      sum += std::isnan(values[other]) ? 0 : values[other];
      known += std::isnan(values[other]) ? 0 : 1;
    }
    all[step] = static_cast<float>(median - sum / known);
  }
  return all;
}

double LongCycle::earlier(std::span<const Tick> times, std::span<const float> departures,
                          Index season, Tick time, Index origin) const {
  if (origin < std::max<Index>(1, slow_seasons * season)) return 0;
  std::array<double, kMostEarlier> found{};
  Index count = 0;
  const Index day = civil::day_of(time);
  const civil::Date date = months > 0 ? civil::date_of(day) : civil::Date();
  const bool is_last_day =
      months > 0 && date.day >= 28 && date.day == civil::days_in(civil::month_of(date));
  const double rate =
      static_cast<double>(times.size() - 1) /
      std::max(1.0, static_cast<double>(times.back()) - static_cast<double>(times.front()));
  Tick then = time;
  for (Index back = 1, looked = 0; looked < most; ++back) {
    if (months > 0) {
      // The last day of a month stands for the days that it lacks, and for every last day.
      const Index month = civil::month_of(date) - back * months;
      const Index wanted = is_last_day ? 31 : date.day;
      const Index own = civil::first_day(month) +
                        (wanted > 28 ? std::min(wanted, civil::days_in(month)) : wanted) - 1;
      then = time + (own - day) * civil::kDay;
    } else if (__builtin_sub_overflow(then, ticks, &then)) {
      break;
    }
    if (then < times.front()) break;
    if (then > times[origin - 1]) continue;
    const Index place = place_of(times, rate, then);
    if (place >= 0 && place + reach * season >= origin) continue;
    ++looked;
    if (place >= 0 && !std::isnan(departures[place])) found[count++] = departures[place];
  }
  return count < least ? 0 : median_of(std::span(found).first(count));
}

}  // namespace shoal
