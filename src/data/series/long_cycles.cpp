#include "data/series/long_cycles.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/statistics.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

/// For each known value, the median of those that are up to `reach` whole seasons from it. The
/// window slides, and stays sorted.
std::vector<double> sliding_medians(std::span<const double> values, Index season, Index reach) {
  const Index count = std::ssize(values);
  const auto is_known = [&](Index step) {
    return step >= 0 && step < count && !std::isnan(values[step]);
  };
  std::vector<double> medians(count);
  std::vector<double> sorted;
  for (Index phase = 0; phase < std::min(season, count); ++phase) {
    sorted.clear();
    for (Index step = phase - reach * season; step < count; step += season) {
      if (const Index gone = step - (reach + 1) * season; is_known(gone))
        sorted.erase(std::ranges::lower_bound(sorted, values[gone]));
      if (const Index next = step + reach * season; is_known(next))
        sorted.insert(std::ranges::upper_bound(sorted, values[next]), values[next]);
      if (is_known(step))
        medians[step] = std::midpoint(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2]);
    }
  }
  return medians;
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
  const auto seasons_in = [&](double span) {
    return std::max<Index>(1, std::llround(span / days));
  };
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
  // A narrow window's median is found faster afresh.
  constexpr Index kLeastReachToSlide = 8;
  const std::vector<double> medians =
      reach < kLeastReachToSlide ? std::vector<double>() : sliding_medians(values, season, reach);
  std::vector<double> near;
  for (Index step = 0; step < count; ++step) {
    if (std::isnan(values[step])) continue;
    near.clear();
    for (Index other = std::max(step - reach * season, step % season);
         medians.empty() && other < std::min(count, step + reach * season + 1); other += season) {
      if (!std::isnan(values[other])) near.push_back(values[other]);
    }
    const double median = medians.empty() ? median_of(near) : medians[step];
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

const EarlierCycles::Month& EarlierCycles::month(Index number, Index back) {
  Month& known = months_[std::min(back, kRemembered - 1)];
  if (known.number != number) known = {number, civil::first_day(number), civil::days_in(number)};
  return known;
}

Index EarlierCycles::place_from(Tick time, Index back) {
  Index& place = places_[std::min(back, kRemembered - 1)];
  if (place >= 0) {
    // A step later, it has mostly moved on by one place, and over a closed day by none or by more.
    for (int i = 0; i < 3; ++i) place += times_[place] < time ? 1 : 0;
    if (times_[place] >= time && (place == 0 || times_[place - 1] < time)) return place;
  }
  return place = std::ranges::lower_bound(times_, time) - times_.begin();
}

double EarlierCycles::at(Tick time, Index origin) {
  if (origin < std::max<Index>(1, cycle_.slow_seasons * season_)) return 0;
  std::array<double, LongCycle::kMostEarlier> found{};
  Index count = 0;
  const Index day = civil::day_of(time);
  const civil::Date date = cycle_.months > 0 ? civil::date_of(day) : civil::Date();
  const Index now = civil::month_of(date);
  // The last day of a month stands for the days that it lacks, and for every last day.
  const Index wanted = date.day >= 28 && date.day == month(now, 0).days ? 31 : date.day;
  const Index unseen = origin - cycle_.reach * season_;
  Tick then = time;
  for (Index back = 1, looked = 0; looked < cycle_.most; ++back) {
    if (cycle_.months > 0) {
      const Month& own = month(now - back * cycle_.months, back);
      then = time + (own.first_day + std::min(wanted, own.days) - 1 - day) * civil::kDay;
    } else if (then >= std::numeric_limits<Tick>::min() + cycle_.ticks) {
      then -= cycle_.ticks;
    } else {
      break;
    }
    if (then < times_.front()) break;
    if (then > times_[origin - 1]) continue;
    const Index place = place_from(then, back);
    if (place >= unseen && times_[place] == then) continue;
    ++looked;
    found[count] = departures_[place];
    count +=
        static_cast<Index>(times_[place] == then) & static_cast<Index>(!std::isnan(found[count]));
  }
  return count < cycle_.least ? 0 : median_of(std::span(found).first(count));
}

}  // namespace shoal
