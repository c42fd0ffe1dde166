#include "model/forecast/fleet_effects.h"

#include <cmath>
#include <deque>

#include <gmock/gmock.h>

#include "base/random.h"
#include "io/dates/civil.h"

namespace shoal::test {
namespace {

std::vector<double> numbers_of(const Effects& effects) {
  std::vector<double> all = effects.by_input;
  for (const CycleEffect& own : effects.by_cycle)
    all.insert(all.end(), {own.share, own.excess_share, own.threshold});
  return all;
}

TEST(FleetEffects, ASeriesGetsTheSameWhetherOrNotItWasInTheSample) {
  constexpr Index kDays = 1100;
  Schema schema;
  schema.targets = {{"y"}};
  schema.features = {{.name = "price", .timing = Timing::known}};
  std::vector<Tick> days(kDays);
  for (Index day = 0; day < kDays; ++day) days[day] = day * civil::kDay;
  const Calendar calendar = *Calendar::of(days, true);

  RandomStream random(1, Draw::synthetic);
  std::deque<Series> fleet;
  std::deque<TargetHistory> histories;
  std::vector<HistoryUntil> all;
  for (Index id = 0; id < 6; ++id) {
    Series& series = fleet.emplace_back(Series{"", calendar, kDays, 0, days});
    std::vector<double>& prices = series.inputs.emplace_back();
    std::vector<double>& sales = series.targets.emplace_back();
    for (Index day = 0; day < kDays; ++day) {
      prices.push_back(random.uniform());
      sales.push_back((day % 365 == 200 ? 300 : 100) - 20 * prices.back() + random.normal());
    }
    all.push_back({&histories.emplace_back(series, 0, 7), kDays - 10 * id});
  }

  ThreadPool pool(2);
  for (const auto& cycles : {LongCycle::of(calendar, 7, true), std::vector<LongCycle>()}) {
    const FittedEffects fitted = fit_fleet_effects(schema, all, cycles, true, pool);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Effects& own = fitted.own[i];
      EXPECT_LT(own.by_input.front(), -0.1);
      EXPECT_EQ(std::ranges::all_of(own.by_cycle, &CycleEffect::is_none), cycles.empty());
      EXPECT_EQ(numbers_of(own), numbers_of(fitted.fleet.of(schema, all[i])));
    }
  }
}

}  // namespace
}  // namespace shoal::test
