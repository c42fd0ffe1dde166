#include "model/forecast/evidence.h"

#include <gmock/gmock.h>

#include "base/random.h"

namespace shoal::test {
namespace {

/// Of truths with a deviation of 1. Each source has its own independent noise, and the mixing nets'
/// quantiles are `width` times as wide as they should be.
Evidence noisy_evidence(SourceValues noises, double width, Index steps, std::uint64_t seed) {
  RandomStream random(seed, Draw::bench);
  Evidence evidence = Evidence::before_errors({1, 1, 0}, false);
  for (Index step = 0; step < steps; ++step) {
    SourceForecasts forecasts;
    for (int source = 0; source < kSources; ++source)
      forecasts.points[source] = noises[source] * random.normal();
    for (Index i = 0; i < mixture::kQuantiles; ++i)
      forecasts.mixed[i] =
          forecasts.points[kMixingNets] + width * QuantileLevel(mixture::kLevels[i]).z;
    evidence.add(forecasts, 0, random.normal(), 1);
  }
  evidence.trials = static_cast<double>(steps);
  return evidence;
}

TEST(Combinations, EquallyGoodNetsAreAveragedAndAWorseOneIsLeftOut) {
  const auto weights = [](double own_noise) {
    return FleetEvidence()
        .combination(noisy_evidence({1, own_noise, NAN, 5, 5, 5, 5}, 1, 300, 1))
        .weights;
  };
  EXPECT_NEAR(weights(1)[kOwnNets], 0.5, 0.1);
  EXPECT_THAT(weights(10), testing::ElementsAre(1, 0, 0, 0, 0, 0, 0));
}

TEST(Combinations, AFleetShowsThatABaselineIsBetterWhereNoSeriesCould) {
  std::vector<Evidence> each;
  std::vector<const Evidence*> all;
  each.reserve(100);
  all.reserve(100);
  for (int i = 0; i < 100; ++i)
    all.push_back(&each.emplace_back(noisy_evidence({1.5, 1.5, NAN, 3, 3, 0, 3}, 1, 2, i)));
  constexpr int kMeanBaseline = kFirstBaseline + 2;
  EXPECT_EQ(FleetEvidence().combination(each[0]).weights[kMeanBaseline], 0);
  EXPECT_GT(FleetEvidence(all).combination(each[0]).weights[kMeanBaseline], 0.5);
}

TEST(Combinations, TheSpreadUndoesIntervalsThatAreTooWideOrNarrow) {
  for (const double width : {0.5, 1.0, 10.0}) {
    const Evidence evidence = noisy_evidence({0, 1, NAN, 5, 5, 5, 5}, width, 1000, 3);
    EXPECT_NEAR(FleetEvidence().combination(evidence).spread * width, 1, 0.08);
  }
}

TEST(Combinations, ASourceThatStraysIsLeftOut) {
  SourceForecasts step{.points = {10, 12, NAN, 0, 0, 0, 0}};
  step.mixed.front() = 7;
  step.mixed[mixture::kQuantiles - 1] = 13;
  const Combination combination{{0.25, 0.5, 0.25, 0, 0, 0, 0}, std::vector(kSources, 1.0)};
  EXPECT_EQ(combination.point(step, 10), 11);
  step.points[kOwnNets] = 1e6;
  EXPECT_EQ(combination.point(step, 10), 10);
}

}  // namespace
}  // namespace shoal::test
