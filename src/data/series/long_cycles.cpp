#include "data/series/long_cycles.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "data/series/series_kernels.h"
#include "data/series/timeline.h"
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

/// The same. A narrow window's median is found faster afresh.
std::vector<double> medians_around(std::span<const double> values, Index season, Index reach) {
  if (2 * reach + 1 > kMostInStridedMedian) return sliding_medians(values, season, reach);
  const Index stride = std::min(season, std::ssize(values));
  std::vector<double> padded(values.size() + 2 * reach * stride, NAN);
  std::ranges::copy(values, padded.begin() + reach * stride);
  std::vector<double> medians(values.size());
  take_strided_medians(padded, 2 * reach + 1, stride, 1, medians);
  return medians;
}

/// For each step at which a cycle of so many seasons can begin, the mean of the known values that
/// are whole seasons from it. Those of the first season do so even if the cycle is not complete.
std::vector<double> cycle_means(std::span<const double> values, Index season, Index seasons) {
  const Index count = std::ssize(values);
  std::vector<double> terms(count);
  std::vector<double> is_known(count);
  for (Index step = 0; step < count; ++step) {
    terms[step] = std::isnan(values[step]) ? 0 : values[step];
    is_known[step] = std::isnan(values[step]) ? 0 : 1;
  }
  std::vector<double> sums(std::max(season, count - (seasons - 1) * season));
  std::vector<double> known(sums.size());
  for (Index shift = 0; shift < std::min(count, seasons * season); shift += season) {
    for (Index first = 0, end = std::min(std::ssize(sums), count - shift); first < end; ++first) {
      sums[first] += terms[first + shift];
      known[first] += is_known[first + shift];
    }
  }
  std::ranges::transform(sums, known, sums.begin(), std::divides());
  return sums;
}

/// Finds the departures at the same place in earlier cycles, for one time after another.
class EarlierCycles {
 public:
  EarlierCycles(const LongCycle& cycle, std::span<const Tick> times,
                std::span<const float> departures, Index season)
      : cycle_(cycle),
        times_(times),
        departures_(departures),
        season_(season),
        steps_per_tick_(static_cast<double>(times.size() - 1) /
                        std::max(1.0, ticks_between(times.front(), times.back()))) {
    if (cycle.months == 0) return;
    first_month_ = month_at(times.front());
    for (Index month = first_month_, last = month_at(times.back()); month <= last + 1; ++month)
      first_days_.push_back(civil::first_day(month));
  }

  /// Writes one to every stride'th place of `found`, or NaN where there is none, and returns how
  /// many.
  Index collect(TimeAhead wanted, double* found, Index stride) {
    if (wanted.origin < std::max<Index>(1, cycle_.slow_seasons * season_)) return 0;
    const Tick earliest = times_.front();
    const Tick latest = times_[wanted.origin - 1];
    const Index unseen = wanted.origin - cycle_.reach * season_;
    Index count = 0;
    const auto look_at = [&](Tick then, Index back) {
      if (then < earliest) return false;
      if (then > latest) return true;
      Index& place = places_[std::min(back, std::ssize(places_) - 1)];
      place = place_from(then, place);
      const bool is_step = times_[place] == then;
      if (!is_step || place < unseen) found[count++ * stride] = is_step ? departures_[place] : NAN;
      return count < cycle_.most;
    };
    cycle_.months > 0 ? go_back_by_months(wanted.time, look_at)
                      : go_back_by_ticks(wanted.time, look_at);
    return count;
  }

 private:
  static Index month_at(Tick time) { return civil::month_of(civil::date_of(civil::day_of(time))); }

  // Each calls visit(then, back) for one cycle after another, until that gives false.

  template <class Visit>
  void go_back_by_ticks(Tick time, const Visit& visit) const {
    const Tick length = cycle_.ticks;
    for (Index back = 0; time >= std::numeric_limits<Tick>::min() + length; ++back) {
      if (!visit(time -= length, back)) return;
    }
  }

  template <class Visit>
  void go_back_by_months(Tick time, const Visit& visit) const {
    const Index day = civil::day_of(time);
    const civil::Date date = civil::date_of(day);
    const Index now = civil::month_of(date);
    // The last day of a month stands for the days that it lacks, and for every last day.
    const Index wanted = date.day >= 28 && date.day == civil::days_in(now) ? 31 : date.day;
    const Index length = cycle_.months;
    for (Index month = now - length - first_month_, back = 0; month >= 0; month -= length, ++back) {
      if (month + 1 >= std::ssize(first_days_)) continue;
      const Index then = std::min(first_days_[month] + wanted, first_days_[month + 1]) - 1;
      if (!visit(time + (then - day) * civil::kDay, back)) return;
    }
  }

  /// The first place whose time is not before `time`. There must be one.
  [[nodiscard]] Index place_from(Tick time, Index near) const {
    if (near + 1 < std::ssize(times_) && times_[near + 1] == time) return near + 1;
    // This is right at once where the steps are even.
    const double guess =
        static_cast<double>(near) + 0.5 +
        (static_cast<double>(time) - static_cast<double>(times_[near])) * steps_per_tick_;
    auto place = static_cast<Index>(std::clamp(guess, 0.0, static_cast<double>(times_.size() - 1)));
    for (int tries = 0; tries < 4; ++tries) {
      if (times_[place] == time) return place;
      if (times_[place] > time && (place == 0 || times_[place - 1] < time)) return place;
      place += times_[place] < time ? 1 : -1;
    }
    return std::ranges::lower_bound(times_, time) - times_.begin();
  }

  const LongCycle& cycle_;
  std::span<const Tick> times_;
  std::span<const float> departures_;
  Index season_;
  double steps_per_tick_;
  Index first_month_ = 0;
  std::vector<Index> first_days_;  ///< From that month on, until the one after the last time.
  /// So many cycles back, where it looked last.
  std::array<Index, LongCycle::kMostEarlier + 2> places_{};
};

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
  const std::vector<double> medians = medians_around(values, season, reach);
  const std::vector<double> means =
      slow_seasons > 0 ? cycle_means(values, season, slow_seasons) : std::vector<double>();
  std::vector<float> all(values.size(), NAN);
  for (Index step = 0; step < std::ssize(values); ++step) {
    if (std::isnan(values[step])) continue;
    // In the first cycle, the mean is that of the whole cycle.
    const Index first = step - (slow_seasons - 1) * season;
    all[step] = static_cast<float>(means.empty()
                                       ? values[step] - medians[step]
                                       : medians[step] - means[first < 0 ? step % season : first]);
  }
  return all;
}

std::vector<double> earlier_departures(const LongCycle& cycle, std::span<const Tick> times,
                                       std::span<const float> departures, Index season,
                                       std::span<const TimeAhead> wanted) {
  static_assert(LongCycle::kMostEarlier <= kMostInStridedMedian);
  std::vector<double> medians(wanted.size());
  if (times.empty()) return medians;
  EarlierCycles earlier(cycle, times, departures, season);
  constexpr Index kBlock = 64;
  std::array<double, kBlock * LongCycle::kMostEarlier> found{};
  for (Index first = 0, most = cycle.most; first < std::ssize(wanted); first += kBlock) {
    const Index count = std::min(kBlock, std::ssize(wanted) - first);
    std::fill_n(found.begin(), std::exchange(most, 0) * kBlock, NAN);
    for (Index i = 0; i < count; ++i)
      most = std::max(most, earlier.collect(wanted[first + i], &found[i], kBlock));
    take_strided_medians(found, most, kBlock, std::max<Index>(1, cycle.least),
                         std::span(medians).subspan(first, count));
  }
  for (double& median : medians) median = std::isnan(median) ? 0 : median;
  return medians;
}

}  // namespace shoal
