#include <cmath>

#include "backend/cpu/tiling.h"
#include "support/every_target.h"
#include "support/problem.h"

namespace shoal::test {
namespace {

class CpuDeviceTest : public EveryTarget {
 protected:
  /// The state after each of `counts` steps, taken in one call each.
  static TrainState advance(const Problem& problem, const OptimizerConfig& optim,
                            const std::vector<Index>& counts, int threads = 1) {
    ThreadPool pool(threads);
    const TableRows rows = problem.source();
    TrainState state(optim, problem.floats(), 5);
    CpuDevice device(pool);
    for (const Index steps : counts)
      state = take_steps(device, problem.arch, optim, rows, state, steps);
    return state;
  }
};
SHOAL_ON_EVERY_TARGET(CpuDeviceTest);

TEST_P(CpuDeviceTest, EveryOptimizerFollowsTheReference) {
  const Problem problem(23, "9:tanh", {Head{}, Head{}}, 50);
  for (OptimizerConfig optim :
       {OptimizerConfig{.rate = 0.01F, .weight_decay = 0.1F},
        OptimizerConfig{.rate = 0.01F, .first_l1 = 3, .last_l1 = 1, .epsilon = 0.01F},

        OptimizerConfig{.rate = 0.01F, .clip = 0.1F, .beta1 = 0.5F, .epsilon = 0.01F},
        OptimizerConfig{
            .optimizer = Optimizer::sgd, .rate = 0.05F, .weight_decay = 0.1F, .clip = 0.5F},
        OptimizerConfig{.optimizer = Optimizer::rprop, .rate = 0.1F, .max_step = 0.13F},
        OptimizerConfig{.optimizer = Optimizer::rprop,
        .rate = 0.3F,
        .weight_decay = 0.01F,
        .min_step = 0.05F}}) {
    optim.schedule = Schedule::constant;
    optim.epochs = 10;
    EXPECT_TRUE(near(advance(problem, optim, {10}).weights,
                     reference_training(problem.arch, problem.weights, problem.rows, optim), 2e-5))
        << kOptimizers[optim.optimizer];
  }
}

TEST_P(CpuDeviceTest, EvaluateGivesEachNetsOutputsAndLossOnARange) {
  const Problem problem(23, "37:tanh,19", {Head{}, Head{}, Head{}}, 1500);
  const std::vector<Vector> nets{problem.weights,
                                 Problem(23, "37:tanh,19", problem.arch.heads, 1, 2).weights};
  const std::vector<Row> range(problem.rows.begin() + 3, problem.rows.end() - 6);
  ASSERT_GT(Tiling(problem.arch, std::ssize(range)).parts(), 1);
  std::vector<float> weights;
  Vector expected(2 * range.size() * 3);
  for (std::size_t net = 0; net < 2; ++net) {
    weights.insert(weights.end(), nets[net].begin(), nets[net].end());
    for (std::size_t row = 0; row < range.size(); ++row) {
      const Vector outputs = reference_outputs(problem.arch, nets[net], range[row].inputs);
      for (std::size_t unit = 0; unit < 3; ++unit)
        expected[(net * 3 + unit) * range.size() + row] = outputs[unit];
    }
  }
  ThreadPool pool(3);
  std::vector<float> outputs(expected.size());
  const auto losses =
      CpuDevice(pool).evaluate(problem.arch, weights, {problem.source(), 3, 1494}, outputs);
  EXPECT_TRUE(near(outputs, expected, 1e-5));
  EXPECT_NEAR(losses[1], reference_loss(problem.arch, nets[1], range), 1e-5);
}

TEST_P(CpuDeviceTest, ABatchSplitOverThreadsHasTheRightGradientAndTheSameBits) {
  const Problem problem(150, "130:tanh", {Head{}}, 300);
  const OptimizerConfig optim{
      .optimizer = Optimizer::sgd, .schedule = Schedule::constant, .rate = 1};
  ASSERT_GT(Tiling(problem.arch, 300).parts(), 4);
  const TrainState alone = advance(problem, optim, {1});
  EXPECT_TRUE(near(alone.weights,
                   reference_training(problem.arch, problem.weights, problem.rows, optim), 1e-5));
  for (const int threads : {2, 3, 16})
    EXPECT_EQ(advance(problem, optim, {1}, threads).weights, alone.weights);
}

TEST_P(CpuDeviceTest, ABatchOf64ImagesIsSplitAndHasTheSameBitsOnAnyThreads) {
  const Problem problem({1, 14, 14, 2}, "conv:8:3,conv:8:3,maxpool:2,dropout:0.3", {Head{}}, 64);
  const OptimizerConfig optim{.epochs = 2, .rate = 0.01F};
  ASSERT_EQ(Tiling(problem.arch, 64).parts(), 4);
  EXPECT_EQ(advance(problem, optim, {2}, 3).weights, advance(problem, optim, {1, 1}).weights);
}

TEST_P(CpuDeviceTest, ADropoutLayerHasANewMaskEachStepAndNoneInEvaluation) {
  const Problem problem(6, "9,dropout:0.5", {Head{}}, 30);
  const OptimizerConfig still{.optimizer = Optimizer::sgd, .epochs = 2, .rate = 0};
  EXPECT_NE(advance(problem, still, {1}).step_loss, advance(problem, still, {2}).step_loss);
  ThreadPool pool(1);
  EXPECT_NEAR(CpuDevice(pool).evaluate(problem.arch, problem.floats(), problem.source(), {})[0],
              reference_loss(problem.arch, problem.weights, problem.rows), 1e-6);
}

TEST_P(CpuDeviceTest, ACopiedStateContinuesAsIfNeverStopped) {
  const Problem problem(6, "9,5", {Head{}}, 103);
  const OptimizerConfig optim{.epochs = 4, .batch = 10, .rate = 0.01F, .dropout = 0.2F};
  const TrainState whole = advance(problem, optim, {44});
  const TrainState pieces = advance(problem, optim, {1, 6, 15, 0, 22});
  EXPECT_EQ(pieces.weights, whole.weights);
  EXPECT_EQ(pieces.epoch_loss, whole.epoch_loss);
}

TEST_P(CpuDeviceTest, AnEpochOfBatchesSeesEveryRowOnce) {
  const Problem problem(4, "3", {Head{}}, 2500);
  const OptimizerConfig still{.optimizer = Optimizer::sgd, .batch = 64, .rate = 0};
  EXPECT_NEAR(advance(problem, still, {40}).epoch_loss,
              reference_loss(problem.arch, problem.weights, problem.rows), 1e-6);
}

TEST_P(CpuDeviceTest, ANetWhoseLossOverflowsTakesNoMoreSteps) {
  const OptimizerConfig wild{.optimizer = Optimizer::sgd, .epochs = 20, .batch = 8, .rate = 1e6F};
  const TrainState state = advance(Problem(6, "9", {Head{}}, 64), wild, {80});
  EXPECT_LT(state.step, 80);
  EXPECT_FALSE(std::isfinite(state.step_loss));
}

/// More rows than a float can count, all alike and none stored.
class ManyRows final : public RowSource {
 public:
  [[nodiscard]] Index size() const override { return Index{5} << 22; }
  void fill(const Ops& /*ops*/, std::span<const Index> rows, const Tile& tile) const override {
    for (Index unit = 0; unit < 3; ++unit)
      std::fill_n(tile.from_unit(unit).data, rows.size(), unit == 1 ? 0.3F : 1.0F);
  }
};

TEST(LongSums, DoNotStall) {
  const Architecture arch = Architecture::make(1, {}, {Head{}});
  const OptimizerConfig optim{
      .optimizer = Optimizer::sgd, .schedule = Schedule::constant, .rate = 1};
  ThreadPool pool(2);
  CpuDevice device(pool);
  const TrainState state =
      take_steps(device, arch, optim, ManyRows(), {optim, std::vector<float>(2), 0}, 1);
  EXPECT_NEAR(state.step_loss, 0.09, 1e-6);
  EXPECT_NEAR(state.weights[0], 0.6, 1e-5);
}

}  // namespace
}  // namespace shoal::test
