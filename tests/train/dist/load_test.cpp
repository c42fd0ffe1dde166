#include "train/dist/load.h"

#include <gtest/gtest.h>

#include "backend/gpu/driver/start_times.h"
#include "nn/net_spec.h"
#include "support/files.h"
#include "train/dist/card_choice.h"

namespace shoal::test {
namespace {

/// A thousand nets, with 2e12 multiply-adds in all.
constexpr Load kFleet{.work = 2e12, .row_steps = 4e8, .step_work = 3e8};

bool repays(const Load& load, int threads, double core_rate, double start_seconds) {
  return CardChoice(load, threads, start_seconds).repays_at_once(threads * core_rate);
}

TEST(Load, ACardMustBeReadyWellBeforeAllTheCoresAreDone) {
  EXPECT_TRUE(repays(kFleet, 2, 5e10, 6));
  EXPECT_FALSE(repays(kFleet, 16, 5e10, 6));
  EXPECT_TRUE(repays(kFleet, 16, 5e10, 1));
  EXPECT_TRUE(repays(kFleet, 16, 1e10, 6));
  EXPECT_FALSE(repays(kFleet, 2, 5e10, 25));
}

TEST(Load, AJobThatIsSlowerThanExpectedGetsACardOnceThatCostsLittle) {
  const CardChoice choice(kFleet, 64, 1);
  EXPECT_TRUE(choice.may_repay());
  EXPECT_FALSE(choice.repays_at_once(64 * 5e10));
  EXPECT_FALSE(choice.repays_after(0.5, 0.05));
  EXPECT_TRUE(choice.repays_after(2.5, 0.25));
  EXPECT_FALSE(choice.repays_after(2.5, 0.75));
  EXPECT_FALSE(choice.repays_after(2.5, 0));
}

TEST(Load, OneSmallNetStaysOnTheCpuHoweverLongItTrains) {
  Load load;
  load.add(Architecture::make(8, parse_net("16"), {Head{}}), {.epochs = 100'000, .batch = 32},
           100'000, 1, 1);
  EXPECT_FALSE(repays(load, 1, 2e10, 1));
  EXPECT_FALSE(CardChoice(load, 1, 1).repays_after(100, 100 * 2e10 / load.work));
}

TEST(Load, AShortJobNeedsNoMeasuring) {
  EXPECT_FALSE(CardChoice({1e8, 1e5, 1e8}, 1, 1).may_repay());
  ThreadPool pool(2);
  EXPECT_GT(kFleet.measure_cpu_rate(pool), 0);
}

TEST(StartTimes, AreRememberedAndFollowAChange) {
  const Folder folder;
  const KernelCache cache(folder.path("cache"));
  const double unknown = StartTimes(cache).expected_seconds(7);
  StartTimes(cache).record(StartTimes::Stage::driver, 0.25);
  StartTimes(cache).record(StartTimes::Stage::compiler, 1.5);
  EXPECT_GT(unknown, 1.75);
  EXPECT_EQ(StartTimes(cache).expected_seconds(7), 1.75);
  for (int job = 0; job < 20; ++job) StartTimes(cache).record(StartTimes::Stage::driver, 10);
  EXPECT_NEAR(StartTimes(cache).expected_seconds(7), 11.5, 2.5);
}

TEST(StartTimes, CountTheCompilerUnlessTheLastJobOfThatShapeGotItsCard) {
  const Folder folder;
  const StartTimes times(KernelCache(folder.path("cache")));
  times.record(StartTimes::Stage::driver, 0.25);
  times.record(StartTimes::Stage::compiler, 1.5);
  times.record_ready(7, true);
  EXPECT_EQ(times.expected_seconds(7), 0.25);
  EXPECT_EQ(times.expected_seconds(8), 1.75);
  times.record_ready(7, false);
  EXPECT_EQ(times.expected_seconds(7), 1.75);
}

TEST(Load, HasTheShapeOfTheNetsWithTheMostWork) {
  const auto load_of = [](Index inputs, const char* net, double nets) {
    Load load;
    load.add(Architecture::make(inputs, parse_net(net), {Head{}}), {.epochs = 5, .batch = 32}, 1000,
             1, nets);
    return load;
  };
  Load both = load_of(20, "8", 1);
  both += load_of(20, "16", 100);
  both += load_of(20, "32", 1);
  EXPECT_EQ(both.shape, load_of(21, "16", 3).shape);
  for (const Load& other : {load_of(20, "32", 1), load_of(200, "16", 1), load_of(20, "16:tanh", 1)})
    EXPECT_NE(both.shape, other.shape);
}

}  // namespace
}  // namespace shoal::test
