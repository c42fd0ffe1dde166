#include "train/dist/load.h"

#include <gtest/gtest.h>

#include "backend/gpu/driver/start_times.h"
#include "nn/net_spec.h"
#include "support/files.h"

namespace shoal::test {
namespace {

/// A thousand nets, with 2e12 multiply-adds in all.
constexpr Load kFleet{.work = 2e12, .row_steps = 4e8, .step_work = 3e8};

bool repays(const Load& load, int threads, double core_rate, double start_seconds) {
  return load.repays_a_card(
      threads, [=] { return threads * core_rate; }, start_seconds);
}

TEST(Load, ACardMustBeReadyWellBeforeAllTheCoresAreDone) {
  EXPECT_TRUE(repays(kFleet, 2, 5e10, 6));
  EXPECT_FALSE(repays(kFleet, 16, 5e10, 6));
  EXPECT_TRUE(repays(kFleet, 16, 5e10, 1));
  EXPECT_TRUE(repays(kFleet, 16, 1e10, 6));
  EXPECT_FALSE(repays(kFleet, 2, 5e10, 15));
}

TEST(Load, OneSmallNetStaysOnTheCpuHoweverLongItTrains) {
  Load load;
  load.add(Architecture::make(8, parse_net("16"), {Head{}}), {.epochs = 100'000, .batch = 32},
           100'000, 1, 1);
  EXPECT_FALSE(repays(load, 1, 2e10, 1));
}

TEST(Load, AShortJobMeasuresNothing) {
  const auto measure = [] {
    ADD_FAILURE();
    return 1.0;
  };
  EXPECT_FALSE((Load{1e8, 1e5, 1e8}.repays_a_card(1, measure, 1)));
  ThreadPool pool(2);
  EXPECT_GT(kFleet.measure_cpu_rate(pool), 0);
}

TEST(StartTimes, AreRememberedAndFollowAChange) {
  const Folder folder;
  const KernelCache cache(folder.path("cache"));
  const double unknown = StartTimes(cache).expected_seconds();
  StartTimes(cache).record(StartTimes::Stage::driver, 0.25);
  StartTimes(cache).record(StartTimes::Stage::compiler, 1.5);
  EXPECT_GT(unknown, 1.75);
  EXPECT_EQ(StartTimes(cache).expected_seconds(), 1.75);
  for (int job = 0; job < 20; ++job) StartTimes(cache).record(StartTimes::Stage::driver, 10);
  EXPECT_NEAR(StartTimes(cache).expected_seconds(), 11.5, 2.5);
}

}  // namespace
}  // namespace shoal::test
