// The parts that share one net, each by itself.

#include <gmock/gmock.h>

#include "train/dist/batch_partitioner.h"
#include "train/dist/parameter_server.h"

namespace shoal::test {
namespace {

/// Steps of 100 items, by a simulated clock.
struct SplitSteps {
  /// Returns the last one's seconds.
  double run(int steps) {
    double longest = 0;
    for (int step = 0; step < steps; ++step) {
      shares = partitioner.split(100, workers, now);
      EXPECT_EQ(shares[0] + shares[1] + shares[2], 100);
      std::array<double, 3> seconds{};
      for (const Index i : workers)
        seconds[i] = shares[i] > 0 ? delays[i] + static_cast<double>(shares[i]) / speeds[i] : 0;
      now += longest = std::ranges::max(seconds);
      for (const Index i : workers) {
        if (shares[i] > 0) partitioner.note(i, shares[i], seconds[i], now);
      }
    }
    return longest;
  }

  std::array<double, 3> speeds{1, 4, 20};
  std::array<double, 3> delays{};
  std::array<Index, 3> workers{0, 1, 2};
  BatchPartitioner partitioner;
  std::vector<Index> shares;
  double now = 0;
};

TEST(Splitting, SharesFollowTheSpeedsAndTheirChanges) {
  SplitSteps steps;
  steps.run(3);
  EXPECT_THAT(steps.shares, testing::ElementsAre(4, 16, 80));
  steps.speeds[2] = 5;
  EXPECT_LT(steps.run(12), 1.05 * 100 / 10);
}

TEST(Splitting, AWorkerThatIsTooFarAwayCostsLittleAndIsTakenBackWhenItIsNot) {
  SplitSteps steps;
  steps.delays[2] = 200;
  steps.run(2000);
  EXPECT_LT(steps.now, 1.05 * 2000 * 100 / 5);
  steps.delays[2] = 0;
  EXPECT_LT(steps.run(600), 1.05 * 100 / 25);
}

TEST(Splitting, TheLeadGoesAloneWhereWholeStepsAreFasterSo) {
  for (const double shared_seconds : {0.5, 2.0}) {
    BatchPartitioner partitioner;
    double now = 0;
    for (int step = 0; step < 1000; ++step) {
      const bool alone = partitioner.goes_alone(now);
      const double seconds = alone ? 1 : shared_seconds;
      partitioner.note_step(alone, 10, seconds, now += seconds);
    }
    EXPECT_LT(now, 1.05 * 1000 * std::min(1.0, shared_seconds));
  }
}

TEST(Merging, NoWorkerErasesAnothersProgressAndNoStepIsTakenTwice) {
  ParameterServer server(std::vector<float>{10, 20}, {0, 100, 50, 0});
  LocalSteps first = *server.sync(0, nullptr, 100);
  LocalSteps second = *server.sync(1, nullptr, 100);
  EXPECT_EQ(second.first, first.first + first.steps);
  first.weights = {1, 0};
  second.weights = {0, -1};
  EXPECT_FALSE(server.sync(0, &first, 0));
  EXPECT_THAT(server.weights(), testing::ElementsAre(10.5, 20));
  server.sync(1, &second, 0);
  EXPECT_EQ(server.weights()[0], 10.5);
  EXPECT_THAT(server.weights()[1], testing::AllOf(testing::Lt(20), testing::Ge(19)));
}

TEST(Merging, ALossThatIsNotFiniteEndsAllWork) {
  ParameterServer server(std::vector<float>{1}, {0, 100, 50, 0});
  LocalSteps local_steps = *server.sync(0, nullptr, 100);
  local_steps.loss = NAN;
  EXPECT_FALSE(server.sync(0, &local_steps, 100));
  server.reset_sums();
  EXPECT_TRUE(std::isnan(server.sums().loss));
}

}  // namespace
}  // namespace shoal::test
