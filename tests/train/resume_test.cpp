// A net that is stopped and goes on from its state ends as one that never stopped.

#include "backend/cpu/cpu_device.h"
#include "support/checkpoint_hooks.h"

namespace shoal::test {
namespace {

class Resuming : public testing::TestWithParam<Choices> {};

TEST_P(Resuming, TrainingInPiecesEndsWhereOneLongRunDoes) {
  ThreadPool one(1);
  ThreadPool three(3);
  CpuDevice first(one);
  CpuDevice second(three);
  const TestNet job(GetParam());
  const Fit whole = job.fit(first, one);
  ASSERT_FALSE(whole.weights.empty());
  for (const int rests : {1, 7}) {
    Interrupter hook(rests);
    Fit pieces;
    while (pieces.outcome.was_stopped())
      pieces = hook.stops % 2 == 0 ? job.fit(first, one, &hook) : job.fit(second, three, &hook);
    EXPECT_GT(hook.stops, 0);
    EXPECT_EQ(pack(pieces), pack(whole)) << rests;
  }
}

INSTANTIATE_TEST_SUITE_P(
    , Resuming,
    testing::Values(
        Choices{{"optimizer", "adam"}, {"dropout", "0.1"}, {"clip", "1"}},
        Choices{{"optimizer", "sgd"}}, Choices{{"optimizer", "rprop"}},
        Choices{{"optimizer", "lbfgs"}}, Choices{{"optimizer", "lm"}},
        // It stalls and begins again.
        Choices{{"optimizer", "pso"}, {"population", "3"}, {"epochs", "400"}, {"patience", "0"}},
        Choices{{"optimizer", "pso"}, {"batch", "20"}}, Choices{{"optimizer", "ga"}},
        Choices{{"optimizer", "ga"}, {"batch", "20"}}, Choices{{"optimizer", "pgpe"}},
        Choices{{"optimizer", "snes"}, {"batch", "20"}}, Choices{{"optimizer", "cmaes"}},
        Choices{{"optimizer", "cmaes"}, {"net", "50:tanh"}},
        Choices{{"optimizer", "nelder-mead"}}));

TEST(ResumingWithin, AnEpochOfManyLegsGoesOnFromAnyOfThem) {
  ThreadPool pool(2);
  CpuDevice cpu(pool);
  OneStepDevice device(cpu);
  const TestNet job({{"batch", "16"}, {"epochs", "6"}, {"dropout", "0.1"}});
  Interrupter hook(3);
  Fit pieces;
  while (pieces.outcome.was_stopped()) pieces = job.fit(device, pool, &hook);
  EXPECT_GT(hook.stops, 2 * 6);
  EXPECT_EQ(pack(pieces), pack(job.fit(cpu, pool)));
}

TEST(ResumingWithin, AnAsyncSwarmKeepsItsBestAndItsEpochs) {
  ThreadPool pool(2);
  CpuDevice cpu(pool);
  const TestNet job({{"optimizer", "pso"}, {"async", "true"}, {"epochs", "60"}, {"patience", "0"}});
  Interrupter hook(25);
  const Fit first = job.fit(cpu, pool, &hook);
  ASSERT_EQ(first.outcome.status, Status::interrupted);
  Fit last = first;
  int runs = 1;
  for (; last.outcome.was_stopped(); ++runs) last = job.fit(cpu, pool, &hook);
  EXPECT_EQ(last.outcome.epochs, 60);
  EXPECT_EQ(runs, 3);
  EXPECT_LE(job.held_out_loss(cpu, last), job.held_out_loss(cpu, first));
}

/// Interrupts the job during one of its scores.
struct StoppingDevice final : ForwardingDevice {
  StoppingDevice(Device& inner, int scores) : ForwardingDevice(inner), scores(scores) {}

  std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                               RowRange rows, std::span<float> outputs) override {
    if (--scores == 0) meter.stop = true;
    return ForwardingDevice::evaluate(arch, weights, rows, outputs);
  }

  int scores;
  Meter meter;
};

TEST(ResumingWithin, AnAsyncSwarmsStateHoldsWhatWasScoredSinceItsLastEpoch) {
  ThreadPool pool(1);
  CpuDevice cpu(pool);
  const TestNet job({{"optimizer", "pso"}, {"async", "true"}, {"population", "10"}});
  for (int scores = 1; scores < 150; ++scores) {
    Interrupter hook(1000);
    StoppingDevice device(cpu, scores);
    JobControl control{device.meter};
    const Fit stopped = fit(device, pool, job.task(&hook), control);
    ASSERT_EQ(stopped.outcome.status, Status::interrupted);
    const Fit resumed = fit(device, pool, job.task(&hook), control);  // Still told to stop.
    ASSERT_FALSE(resumed.weights.empty()) << scores;
    EXPECT_LE(job.held_out_loss(cpu, resumed), job.held_out_loss(cpu, stopped)) << scores;
  }
}

TEST(ResumingWithin, AnotherNetsStateIsRefused) {
  ThreadPool pool(1);
  CpuDevice cpu(pool);
  Interrupter hook(1);
  TestNet(Choices{{"net", "4"}}).fit(cpu, pool, &hook);
  EXPECT_THROW(TestNet(Choices{{"net", "40"}}).fit(cpu, pool, &hook), Error);
}

}  // namespace
}  // namespace shoal::test
