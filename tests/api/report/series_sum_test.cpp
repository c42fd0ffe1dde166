#include "api/report/series_sum.h"

#include <cmath>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "api/report/plots.h"

namespace shoal::test {
namespace {

using testing::ElementsAre;
using testing::IsNan;

/// With `actual` from the time `start` on, and then `forecast`.
PlotData plot_from(Tick start, std::vector<double> actual, std::vector<double> forecast = {1}) {
  PlotData plot{.ticks = std::vector<Tick>(actual.size() + forecast.size())};
  std::iota(plot.ticks.begin(), plot.ticks.end(), start);
  for (const Tick tick : plot.ticks) plot.times += std::to_string(tick) + '\n';
  plot.lines.push_back({"forecast", std::ssize(actual), std::move(forecast)});
  plot.actual = std::move(actual);
  return plot;
}

std::optional<SeriesSum> sum_of_plots(const std::vector<PlotData>& plots) {
  std::vector<const PlotData*> pointers;
  pointers.reserve(plots.size());
  for (const PlotData& plot : plots) pointers.push_back(&plot);
  return SeriesSum::of(pointers);
}

TEST(SeriesSum, AddsRaggedSeriesTimeByTime) {
  constexpr Tick kEnd = 12;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<PlotData> plots;
    std::vector<double> expected(kEnd + 1);
    Tick first = kEnd;
    Tick last_cut = 0;
    for (unsigned left = 1 + seed % 5; left > 0; --left) {
      const Tick start = static_cast<Tick>(random() % kEnd);
      std::vector<double> actual;
      for (Tick tick = start; tick < kEnd; ++tick)
        expected[tick] += actual.emplace_back(random() % 100);
      expected[kEnd] += left;
      PlotData& plot = plots.emplace_back(plot_from(start, actual, {static_cast<double>(left)}));
      plot.is_cut = random() % 4 == 0;
      first = std::min(first, start);
      if (plot.is_cut) last_cut = std::max(last_cut, start);
    }
    const PlotData sum = sum_of_plots(plots).value_or(SeriesSum()).plot;
    ASSERT_EQ(sum.actual,
              std::vector(expected.begin() + std::max(first, last_cut), expected.end() - 1))
        << seed;
    ASSERT_THAT(sum.ahead()->values, ElementsAre(expected.back())) << seed;
  }
}

TEST(SeriesSum, ComparesPastForecastsOnlyWithTheValuesThatTheyAreOf) {
  std::vector plots{plot_from(0, {100, 100, 100}), plot_from(0, {50, NAN, 50}), plot_from(2, {40})};
  plots[0].lines.insert(plots[0].lines.begin(), {"held out", 0, {101, 102, 103}});
  plots[1].lines.insert(plots[1].lines.begin(), {"held out", 0, {51, 52, 53}});
  plots[1].filled = {50, 49, 50};
  const SeriesSum sum = sum_of_plots(plots).value_or(SeriesSum());
  EXPECT_THAT(sum.plot.actual, ElementsAre(150, 100, 190));
  EXPECT_THAT(sum.plot.filled, ElementsAre(150, 149, 190));
  EXPECT_THAT(sum.plot.lines.at(0).values, ElementsAre(152, 102));
  EXPECT_EQ(sum.late, 1);
}

TEST(SeriesSum, NeedsOneCalendarAndOneOrigin) {
  EXPECT_FALSE(sum_of_plots({plot_from(0, {1, 2}), plot_from(0, {1, 2, 3})}));
  std::vector plots{plot_from(0, {1, 2}), plot_from(0, {1, 2, 3, 4})};
  plots[0].ticks = {0, 2, 4};
  EXPECT_FALSE(sum_of_plots(plots));
}

TEST(Outlook, ComparesWithTheSamePointOfAnEarlierSeason) {
  PlotData plot = plot_from(0, {1, 2, 4, 8, 16, 32}, {20, 10, 20, 10});
  const Outlook outlook(plot, 3);
  EXPECT_EQ(outlook.steps, 4);
  EXPECT_EQ(outlook.before, 1 + 2 + 4 + 8);
  EXPECT_EQ(outlook.change(), 300);
  EXPECT_THAT(Outlook(plot, 7).before, IsNan());
  plot.filled = plot.actual;
  plot.actual[3] = NAN;
  EXPECT_THAT(Outlook(plot, 3).before, IsNan());
}

}  // namespace
}  // namespace shoal::test
