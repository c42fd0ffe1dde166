#include "data/series/plain_forecasts.h"

#include <cmath>

#include <gmock/gmock.h>

#include "backend/cpu/records.h"
#include "base/random.h"
#include "data/series/mixing_rows.h"
#include "support/every_target.h"
#include "support/property.h"

namespace shoal::test {
namespace {

class Plain : public EveryTarget {
 protected:
  static std::vector<double> forecasts(const std::vector<double>& history, Index season,
                                       Index ahead) {
    PlainForecasts plain;
    plain.read(history, season);
    std::array<float, PlainForecasts::kCount> scaled{};
    plain.forecast(ahead, scaled);
    std::vector<double> all;
    all.reserve(scaled.size());
    for (const float value : scaled) all.push_back(plain.base + plain.size * value);
    return all;
  }

  static std::vector<double> random_walk(Index steps, std::uint64_t seed) {
    RandomStream random(seed, Draw::bench);
    std::vector<double> values{50};
    while (std::ssize(values) < steps) values.push_back(values.back() + random.uniform() - 0.45);
    return values;
  }
};
SHOAL_ON_EVERY_TARGET(Plain);

TEST_P(Plain, TheSmoothersAreHoltsOwn) {
  const std::vector<double> history = random_walk(40, 1);
  double slope = 0;
  for (int step = 0; step < 40; ++step) slope += history[step] * (step - 19.5) / 5330;
  const std::vector<double> found = forecasts(history, 1, 4);
  for (Index i = 0; i < Smoothers::kEach; ++i) {
    double level = history[0];
    double trend = Smoothers::kDampings[i] > 0 ? slope : 0;
    for (int step = 1; step < 40; ++step) {
      const double error = history[step] - level - trend;
      level += trend + std::max<double>(Smoothers::kLevelGains[i], 1.0 / (step + 1)) * error;
      trend += Smoothers::kTrendGains[i] * error;
    }
    for (int ahead = 1; ahead <= 5; ++ahead)
      level += trend * std::pow(Smoothers::kDampings[i], ahead);
    EXPECT_NEAR(found[i], level, 1e-3) << i;
  }
}

TEST_P(Plain, EverySeasonalViewGoesOnWithAnExactSeason) {
  const std::array shape{10.0, 30.0, 20.0, 5.0, 15.0};
  std::vector<double> history(23);
  for (std::size_t step = 0; step < history.size(); ++step) history[step] = shape[step % 5];
  for (const Index ahead : {0, 1, 4, 12}) {
    const std::vector<double> all = forecasts(history, 5, ahead);
    EXPECT_THAT(std::vector(all.begin() + Smoothers::kEach, all.end()),
                testing::Each(testing::DoubleNear(shape[(23 + ahead) % 5], 1e-3)));
  }
}

TEST_P(Plain, ASeriesFarFromZeroKeepsItsChanges) {
  std::vector<double> history(30);
  for (int step = 0; step < 30; ++step) history[step] = 1e12 + step;
  EXPECT_NEAR(forecasts(history, 1, 9)[4] - 1e12, 39, 0.05);
}

TEST_P(Plain, ALoneSpikeIsCutDown) {
  std::vector<double> history = random_walk(60, 2);
  history.back() = 1e6;
  EXPECT_THAT(forecasts(history, 1, 0), testing::Each(testing::Lt(history[58] + 4)));
}

TEST_P(Plain, TheMedianIsTheMiddleOfTheSorted) {
  for_all([](const std::vector<std::int8_t>& numbers) {
    std::vector<float> values(numbers.begin(), numbers.end());
    values.resize(std::min<std::size_t>(values.size(), 38) | 1U);
    const float found = median_of_few(values);
    std::ranges::sort(values);
    RC_ASSERT(found == values[values.size() / 2]);
  });
}

TEST_P(Plain, ARowsFrameFollowsTheScaleOfItsHistoryAndItsCandidatesDoNot) {
  for_all([](std::uint8_t seed) {
    std::vector<double> history = random_walk(1 + seed % 90, seed);
    const Index season = 1 + seed % 13;
    MixingExamples examples;
    for (int turn = 0; turn < 2; ++turn) {
      examples.begin_origin(examples.add_history(history, season), std::ssize(history));
      examples.add_row(seed % 20);
      for (double& value : history) value *= 0x1p100;
    }
    RC_ASSERT(examples.value(examples.origins[1], 3) ==
              examples.value(examples.origins[0], 3) * 0x1p100);
    constexpr Index kFields = MixingRows::kUsualInputs + PlainForecasts::kCount + 2;
    std::vector<float> records(2 * kFields);
    write_records(MixingRows(examples, MixingRows::Purpose::forecasting), kFields, nullptr, 0, 2,
                  records.data());
    RC_ASSERT(records.back() >= 0);
    RC_ASSERT(
        std::ranges::equal(std::span(records).first(kFields), std::span(records).last(kFields)));
  });
}

}  // namespace
}  // namespace shoal::test
