#include "data/series/long_cycles.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <numeric>

#include "base/vector_math.h"
#include "data/series/series_kernels.h"
#include "io/dates/civil.h"
#include "support/every_target.h"
#include "support/property.h"

namespace shoal::test {
namespace {

using LongCycles = EveryTarget;

/// Whole numbers with some NaN, so that every sum is exact.
std::vector<double> values_with_holes(Index count) {
  std::vector<double> values(count);
  for (double& value : values) {
    const int drawn = *rc::gen::resize(100, rc::gen::inRange(-60, 50));
    value = drawn < -50 ? NAN : drawn;
  }
  return values;
}

Index between(Index least, Index most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

/// Those that are known among `count` from `first` on.
std::vector<double> every_nth(const std::vector<double>& values, Index first, Index count,
                              Index stride) {
  std::vector<double> known;
  for (Index step = first; step < first + count * stride; step += stride) {
    if (step >= 0 && step < std::ssize(values) && !std::isnan(values[step]))
      known.push_back(values[step]);
  }
  return known;
}

double middle_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Tick cycles_before(const LongCycle& cycle, Tick time, int back) {
  namespace chrono = std::chrono;
  if (cycle.months == 0) return time - back * cycle.ticks;
  const chrono::sys_days day{chrono::days(time / civil::kDay)};
  const chrono::year_month_day date(day);
  const auto month = date.year() / date.month() - chrono::months(back * cycle.months);
  const bool is_last = date == date.year() / date.month() / chrono::last;
  const chrono::sys_days then = is_last || !(month / date.day()).ok()
                                    ? chrono::sys_days(month / chrono::last)
                                    : chrono::sys_days(month / date.day());
  return time - (day - then).count() * civil::kDay;
}

TEST_P(LongCycles, ADepartureIsFromTheMedianOfTheSeasonsAround) {
  for_all([] {
    const std::vector<double> values = values_with_holes(between(1, 90));
    const Index season = *rc::gen::element(1, 2, 7, 100);
    const LongCycle cycle{.reach = between(1, 9), .slow_seasons = *rc::gen::element(0, 0, 3, 20)};
    const std::vector<float> found = cycle.departures(values, season);
    for (Index step = 0; step < std::ssize(values); ++step) {
      RC_ASSERT(std::isnan(found[step]) == std::isnan(values[step]));
      if (std::isnan(values[step])) continue;
      const double median =
          middle_of(every_nth(values, step - cycle.reach * season, 2 * cycle.reach + 1, season));
      const std::vector<double> own =
          every_nth(values, std::max(step - (cycle.slow_seasons - 1) * season, step % season),
                    cycle.slow_seasons, season);
      const double wanted = cycle.slow_seasons == 0 ? values[step] - median
                                                    : median - std::reduce(own.begin(), own.end()) /
                                                                   static_cast<double>(own.size());
      RC_ASSERT(found[step] == static_cast<float>(wanted));
    }
  });
}

TEST_P(LongCycles, EarlierDeparturesAreThoseOfTheSameDayInAnyOrderOfAsking) {
  for_all([] {
    const std::vector<double> values = values_with_holes(between(1, 150));
    const std::vector<float> departures(values.begin(), values.end());
    const Index longest_gap = *rc::gen::element(1, 3, 12);
    std::vector<Tick> times{between(18'000, 19'500) * civil::kDay + civil::kHour};
    while (times.size() < values.size())
      times.push_back(times.back() + between(1, longest_gap) * civil::kDay);
    const LongCycle cycle{.months = *rc::gen::element(0, 1, 1, 12),
                          .ticks = civil::kWeek,
                          .reach = between(1, 20),
                          .slow_seasons = *rc::gen::element(0, 0, 10),
                          .most = between(1, LongCycle::kMostEarlier),
                          .least = between(1, 2)};
    std::vector<TimeAhead> wanted(between(0, 140));
    for (TimeAhead& own : wanted) {
      own.origin = between(1, std::ssize(times));
      own.time = times[own.origin - 1] + between(1, 100) * civil::kDay;
    }

    const std::vector<double> found = earlier_departures(cycle, times, departures, 1, wanted);
    std::map<Tick, Index> places;
    for (const Tick time : times) places.emplace(time, places.size());
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const auto [time, origin] = wanted[i];
      std::vector<double> known;
      for (int back = 1, looked = 0; looked < cycle.most && origin >= cycle.slow_seasons; ++back) {
        const Tick then = cycles_before(cycle, time, back);
        const auto place = places.find(then);
        const bool is_step = place != places.end();
        if (then > times[origin - 1] || (is_step && place->second + cycle.reach >= origin))
          continue;
        ++looked;
        if (is_step && !std::isnan(values[place->second])) known.push_back(values[place->second]);
      }
      RC_ASSERT(found[i] == (std::ssize(known) < cycle.least ? 0 : middle_of(known)));
    }
  });
}

TEST_P(LongCycles, ProductsAreThoseOfAPlainLoop) {
  for_all([] {
    std::vector<double> values = values_with_holes(between(0, 100));
    std::erase_if(values, [](double value) { return std::isnan(value); });
    const std::vector<float> floats(values.begin(), values.end());
    std::vector<double> sums(values.size());
    add_lagged_products(values, sums);
    for (std::size_t lag = 0; lag < sums.size(); ++lag) {
      const auto later = std::span(values).subspan(lag);
      const double wanted = std::inner_product(later.begin(), later.end(), values.begin(), 0.0);
      RC_ASSERT(sums[lag] == wanted);
      RC_ASSERT(dot_product(later, values) == wanted);
      RC_ASSERT(dot_product(std::span(floats).subspan(lag), floats) == wanted);
    }
  });
}

SHOAL_ON_EVERY_TARGET(LongCycles);

}  // namespace
}  // namespace shoal::test
