#include "support/ctc_net.h"

#include <numeric>

#include <gmock/gmock.h>

#include "nn/ops/epoch_order.h"
#include "support/every_target.h"

namespace shoal::test {
namespace {

class CtcNets : public EveryTarget {};
SHOAL_ON_EVERY_TARGET(CtcNets);

std::vector<Index> mixed_lengths(Index count, Index longest) {
  std::vector<Index> lengths(count);
  for (Index i = 0; i < count; ++i) lengths[i] = 1 + i * 37 % longest;
  return lengths;
}

TEST_P(CtcNets, AgreeWithTheOracle) {
  ThreadPool pool(2);
  CpuDevice device(pool);
  for (const char* net :
       {"none", "7:tanh", "bigru:6", "lstm:5,bilstm:4,3:tanh",
        "conv:6:3:tanh:padding=same,layernorm,conv:4:2:tanh", "conv:4:3:tanh:padding=same,gru:5"}) {
    SCOPED_TRACE(net);
    CtcNet(3, net, {9, 4, 6, 1, 23}).expect_answers(device);
  }
}

TEST(CtcNet, TheOracleAgreesWithFiniteDifferences) {
  CtcNet problem(2, "conv:3:3:tanh:padding=same,bigru:2", {7, 3, 2, 5}, 3);
  const Vector gradient = problem.answers().gradient;
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    const auto loss_after = [&](double change) {
      problem.net.weights[i] += change;
      return problem.answers().loss;
    };
    const double above = loss_after(1e-6);
    EXPECT_NEAR((above - loss_after(-2e-6)) / 2e-6, gradient[i], 1e-7) << i;
    problem.net.weights[i] += 1e-6;
  }
}

TEST(CtcNet, PartsAndSeveralNetsHaveTheirPlacesInTheOutputs) {
  const CtcNet problem(4, "gru:8", mixed_lengths(90, 150));
  ThreadPool pool(2);
  CpuDevice device(pool);
  const StepProblem::Answers expected = problem.answers();
  expect_answers(device, problem.net, problem, expected);

  std::vector<float> weights(problem.net.weights.size());
  weights.insert(weights.end(), problem.net.weights.begin(), problem.net.weights.end());
  const RowRange later(problem, 5, 90);
  const Index count = later.steps() * problem.net.arch.outputs();
  std::vector<float> outputs(2 * count, NAN);
  device.evaluate(problem.net.arch, weights, later, outputs);
  EXPECT_THAT(std::span(outputs).first(count), testing::Each(0));
  EXPECT_TRUE(near(std::span(outputs).last(count),
                   {expected.outputs.end() - count, expected.outputs.end()}, 1e-5));
}

TEST(CtcNet, TrainingLowersTheLossAndGivesTheSameBitsOnAnyThreads) {
  const CtcNet problem(4, "bigru:16", mixed_lengths(70, 200));
  const OptimizerConfig optim{.epochs = 4, .batch = 32, .rate = 0.02F};
  const TrainState start(optim, problem.net.floats(), 3);
  std::vector<TrainState> ends;
  for (const int threads : {1, 3}) {
    ThreadPool pool(threads);
    CpuDevice device(pool);
    ends.push_back(take_steps(device, problem.net.arch, optim, problem, start, 12));
  }
  EXPECT_EQ(ends[0].weights, ends[1].weights);
  EXPECT_LT(ends[0].epoch_loss, 0.9 * problem.answers().loss);
}

TEST(EpochOrder, BucketsHoldEveryRowOnceWithOthersOfItsLength) {
  const CtcNet problem(1, "none", mixed_lengths(301, 200));
  // The steps that the batches take, if each takes as long as its longest row.
  const auto cost_of = [&](const EpochOrder& order) {
    std::vector<Index> rows(301);
    order.read(problem, 0, rows);
    Index cost = 0;
    for (Index first = 0; first < 301; first += 16) {
      std::vector<Index> batch(std::min<Index>(16, 301 - first));
      order.read(problem, first, batch);
      EXPECT_TRUE(std::ranges::equal(batch, std::span(rows).subspan(first, batch.size())));
      for (Index& row : batch) row = problem.history(row).steps();
      cost += std::ranges::max(batch) * std::ssize(batch);
    }
    std::ranges::sort(rows);
    for (Index i = 0; i < 301; ++i) EXPECT_EQ(rows[i], i);
    return static_cast<double>(cost) / static_cast<double>(RowRange(problem).steps());
  };
  EXPECT_GT(cost_of({1, 0, 0}), 1.7);
  for (const Index epoch : {0, 1, 2}) EXPECT_LT(cost_of({1, epoch, 16}), 1.25);
}

}  // namespace
}  // namespace shoal::test
