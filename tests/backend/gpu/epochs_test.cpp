#include <cmath>
#include <set>

#include "backend/gpu/nets/orders.h"
#include "base/archive.h"
#include "support/checkpoint_hooks.h"
#include "support/gpu_nets.h"
#include "support/posing_gpu.h"

namespace shoal::test {
namespace {

/// Whole fits, whose epochs the card ends by itself.
class GpuEpochs : public EveryGpuDevice {
 protected:
  static Problem problem_of(Index rows, std::uint64_t seed) {
    return {6, "9:tanh,5:gelu", {Head{}, Head{Loss::cross_entropy, 3}}, rows, seed};
  }

  [[nodiscard]] FitTask task_of(const OptimizerConfig& optim, const StopRule& stop) const {
    return {.arch = problem.arch,
            .optim = optim,
            .stop = stop,
            .training = training,
            .validation = &validation,
            .seed = 7,
            .start = {},
            .initial = &initial};
  }

  Fit fitted(Device& own, const FitTask& task) {
    Meter meter;
    JobControl control{meter};
    return fit(own, pool, task, control);
  }

  /// With the host ending each epoch.
  Fit fitted_by_steps(const FitTask& task) {
    OneStepDevice stepping(device(Path::fused));
    return fitted(stepping, task);
  }

  Problem problem = problem_of(23, 1);
  TableRows training = problem.source();
  TableRows validation = problem_of(9, 2).source();
  InitialWeights initial{problem.arch, 3, {true, false, true, true, false, true}};
};
SHOAL_ON_EVERY_GPU(GpuEpochs);

TEST_P(GpuEpochs, SmallFitKeepsTheWeightsThatTheCpuKeeps) {
  const FitTask task = task_of({.epochs = 4, .batch = 12, .rate = 0.02F, .epsilon = 1e-4F}, {});
  const Fit expected = fitted(cpu, task);
  const Fit found = fitted(device(Path::fused), task);
  EXPECT_EQ(found.outcome.best_epoch, expected.outcome.best_epoch);
  EXPECT_THAT(found.outcome.curve.losses,
              testing::Pointwise(testing::FloatNear(1e-4F), expected.outcome.curve.losses));
  EXPECT_TRUE(near(found.weights, {expected.weights.begin(), expected.weights.end()}, 1e-4));
}

TEST_P(GpuEpochs, SmallInitialWeightsHaveTheHostsBits) {
  initial.scale_from(problem.arch.layers.back().offset, 0.1F);
  initial.add(2, 5, 1.5F);
  const OptimizerConfig optim{.optimizer = Optimizer::rprop, .batch = 8, .rate = 0.25F};
  const TrainState expected(optim, initial.values(), 0);
  const TrainState found =
      device(Path::fused).session(problem.arch, optim, training, {optim, initial, 0})->state();
  EXPECT_EQ(found.weights, expected.weights);
  EXPECT_EQ(found.slots, expected.slots);
}

TEST_P(GpuEpochs, EveryWayToStopGivesTheBitsThatTheHostWouldGive) {
  validation = problem_of(700, 2).source();
  const OptimizerConfig usual{.epochs = 30, .batch = 5, .rate = 0.03F, .dropout = 0.1F};
  OptimizerConfig wild = usual;
  wild.optimizer = Optimizer::sgd;
  wild.rate = 30;
  OptimizerConfig cosine = usual;
  cosine.schedule = Schedule::cosine;
  cosine.epoch_steps = 3;
  GpuLimits brief = limits(Path::fused);
  brief.launch_seconds = 1e-9;
  GpuLimits tight = limits(Path::fused);
  tight.held_rows = 100;
  std::set<Status> seen;
  for (const auto& [optim, stop] : {std::pair{usual, StopRule{}},
                                    {cosine, {.by_average = true}},
                                    {usual, {.patience = 2}},
                                    {usual, {.patience = 3, .by_average = true}},
                                    {usual, {.target_loss = 0.6}},
                                    {wild, {}}}) {
    for (const int use : {0, 1, 2}) {
      FitTask task = task_of(optim, stop);
      if (use > 0) task.validation = nullptr;
      if (use > 1) task.watched = &validation;
      const Fit expected = fitted_by_steps(task);
      seen.insert(expected.outcome.status);
      for (const GpuLimits& own : {limits(Path::fused), brief, tight}) {
        const Fit found = fitted(device(own), task);
        EXPECT_EQ(found.outcome.epochs, expected.outcome.epochs);
        EXPECT_TRUE(pack(found) == pack(expected)) << kStatuses[expected.outcome.status] << use;
      }
    }
  }
  EXPECT_THAT(seen, testing::ElementsAre(Status::completed, Status::stopped_early,
                                         Status::reached_target, Status::diverged));
}

TEST_P(GpuEpochs, AFitThatIsStoppedAtEveryLaunchEndsWithTheSameBits) {
  FitTask task = task_of({.epochs = 6, .batch = 5, .rate = 0.03F}, {.by_average = true});
  const Fit whole = fitted(device(Path::fused), task);
  GpuLimits brief = limits(Path::fused);
  brief.launch_seconds = 1e-9;
  GpuDevice& own = device(brief);
  Interrupter hook(1);
  task.hook = &hook;
  Fit pieces;
  while (pieces.outcome.was_stopped()) pieces = fitted(own, task);
  EXPECT_GT(hook.stops, 20);
  EXPECT_TRUE(pack(pieces) == pack(whole));
}

TEST_P(GpuEpochs, AFitWaitsForItsLossesAndItsWeightsWhichThenStayOnTheCard) {
  const auto counting = std::make_shared<PosingGpu>(gpu());
  GpuLimits unhurried = limits(Path::fused);
  unhurried.launch_seconds = 1e3;
  GpuDevice own(counting, unhurried, pool);
  std::ignore = own.warning();
  counting->downloads = 0;
  const Fit result = fitted(own, task_of({.epochs = 200, .batch = 5, .rate = 0.01F}, {}));
  EXPECT_EQ(counting->downloads, 2);

  const auto held = own.hold(problem.arch, validation);
  counting->uploaded_bytes = 0;
  EXPECT_NEAR(own.evaluate(problem.arch, result.weights, validation, {}).front(),
              cpu.evaluate(problem.arch, result.weights, validation, {}).front(), 1e-5);
  EXPECT_EQ(counting->uploaded_bytes, sizeof(order::Part));
}

}  // namespace
}  // namespace shoal::test
