// Long series, which run as chunks side by side.

#include <cmath>

#include <gmock/gmock.h>

#include "backend/cpu/cpu_device.h"
#include "support/every_target.h"
#include "support/step_problem.h"

namespace shoal::test {
namespace {

ChunkStats expect_serial_answers(const StepProblem& problem, double tolerance = 1e-5) {
  ThreadPool pool(2);
  CpuDevice device(pool);
  expect_answers(device, problem, problem.answers(), tolerance);
  return device.chunk_stats();
}

/// Gives the rows something to learn, so that the gradient is more than noise.
void aim_at_running_mean(StepProblem& problem, double memory) {
  double mean = 0;
  for (std::size_t step = 0; step < problem.rows.size(); ++step) {
    mean += (problem.steps[step * problem.arch.step_inputs()] - mean) / memory;
    problem.rows[step].targets = {static_cast<float>(mean * std::sqrt(memory))};
  }
}

/// An LSTM after so many steps of Adam on a running mean.
Vector trained_weights(double memory) {
  StepProblem problem(Reach::series, 2, "lstm:2", {2000});
  aim_at_running_mean(problem, memory);
  ThreadPool pool(1);
  CpuDevice device(pool);
  const OptimizerConfig optim{.epochs = 200, .rate = 0.05F, .clip = 1};
  const TrainState state = take_steps(device, problem.arch, optim, problem.source(),
                                      {optim, problem.floats(), 0}, optim.epochs);
  EXPECT_LT(state.step_loss, 0.2);
  return {state.weights.begin(), state.weights.begin() + problem.arch.weights()};
}

StepProblem chaotic_problem() {
  StepProblem problem(Reach::series, 1, "rnn:32", {9000});
  problem.strengthen_feedback(8);
  return problem;
}

class Chunks : public EveryTarget {};
SHOAL_ON_EVERY_TARGET(Chunks);

TEST_P(Chunks, EveryCellSettlesInTwoIterationsWhenItsMemoryIsShort) {
  for (const char* net :
       {"rnn:3", "lstm:9", "gru:3", "mingru:3", "latch:3", "3:tanh,gru:2,layernorm,lstm:2"}) {
    SCOPED_TRACE(net);
    const ChunkStats stats =
        expect_serial_answers(StepProblem(Reach::series, 2, net, {4500}), 2e-5);
    EXPECT_GE(stats.passes, 3);
    EXPECT_EQ(stats.iterations, 2 * stats.passes);
  }
}

TEST_P(Chunks, LongMemoriesAreCorrectedWithoutFallingBack) {
  for (const char* net : {"lstm:3", "gru:3", "mingru:3", "latch:3"}) {
    SCOPED_TRACE(net);
    StepProblem problem(Reach::series, 2, net, {9000});
    problem.lengthen_memory(net[1] == 'a' ? 30 : 1000);
    const ChunkStats stats = expect_serial_answers(problem);
    EXPECT_EQ(stats.fallbacks, 0);
    EXPECT_TRUE(problem.arch.layers[0].cell.has_feedback() || stats.iterations == 2 * stats.passes);
  }
}

TEST(Chunked, BothDirectionsOfLongAndShortSequencesAgree) {
  StepProblem problem(Reach::sequence, 2, "bilstm:2,bimingru:2", {5, 5000, 1, 2100, 40});
  problem.lengthen_memory(500);
  EXPECT_GT(expect_serial_answers(problem).passes, 0);
}

class Lengths : public testing::TestWithParam<Index> {};
INSTANTIATE_TEST_SUITE_P(, Lengths, testing::Values(1, 65'535, 65'536, 1'000'000));

TEST_P(Lengths, OrdinaryLongMemoryAndTrainedNetsAgreeWithTheSerialReference) {
  StepProblem problem(Reach::series, 2, "lstm:2", {GetParam()});
  aim_at_running_mean(problem, 20);
  EXPECT_EQ(expect_serial_answers(problem).fallbacks, 0);
  problem.lengthen_memory(1000);
  problem.strengthen_feedback(0.1F);
  EXPECT_EQ(expect_serial_answers(problem).fallbacks, 0);
  problem.weights = trained_weights(30);
  // Its gradient is a small difference of large terms, so a float's rounding shows, in order too.
  EXPECT_EQ(expect_serial_answers(problem, 1e-4).fallbacks, 0);
  const OptimizerConfig optim{.optimizer = Optimizer::sgd};
  TrainState in_order(optim, problem.floats(), 0);
  in_order.serial_until = 1;
  ThreadPool pool(2);
  CpuDevice device(pool);
  const SteppedRows source = problem.source();
  const Floats serial = take_steps(device, problem.arch, optim, source, in_order, 1).slots;
  EXPECT_TRUE(
      near(take_steps(device, problem.arch, optim, source, {optim, problem.floats(), 0}, 1).slots,
           {serial.begin(), serial.end()}, 1e-5));
}

TEST(Chunked, TheBitsDoNotDependOnTheThreads) {
  StepProblem series(Reach::series, 9, "8:tanh,lstm:16", {40'000});
  const StepProblem sequences(Reach::sequence, 9, "bigru:16", std::vector<Index>(100, 60));
  const auto results = [](const StepProblem& problem, int threads) {
    ThreadPool pool(threads);
    std::vector<float> gradient(problem.weights.size());
    const double loss =
        CpuDevice(pool).gradient(problem.arch, problem.floats(), problem.source(), gradient);
    return std::pair(loss, gradient);
  };
  EXPECT_EQ(results(series, 1), results(series, 5));
  EXPECT_EQ(results(sequences, 1), results(sequences, 5));
}

TEST(Chunked, AChaoticNetFallsBackToTheSerialResultAndIsRemembered) {
  const StepProblem problem = chaotic_problem();
  const OptimizerConfig optim{.optimizer = Optimizer::sgd, .epochs = 10, .clip = 1};
  ThreadPool pool(2);
  CpuDevice device(pool);
  const auto step = [&](const TrainState& state, Index count) {
    return take_steps(device, problem.arch, optim, problem.source(), state, count);
  };
  TrainState serial(optim, problem.floats(), 0);
  const TrainState first = step(serial, 1);
  EXPECT_EQ(device.chunk_stats().fallbacks, 1);
  EXPECT_LE(device.chunk_stats().iterations, 3);

  serial.serial_until = 1;
  EXPECT_EQ(first.step_loss, step(serial, 1).step_loss);
  const TrainState later = step(first, 5);
  EXPECT_EQ(later.step, 6);
  EXPECT_TRUE(are_sound(later.weights));
  EXPECT_EQ(device.chunk_stats().passes, 1);
}

TEST(Chunked, ALongMemoryWithStrongFeedbackIsFinishedInOrder) {
  StepProblem problem(Reach::series, 2, "lstm:3", {40'000});
  problem.lengthen_memory(3000);
  EXPECT_GT(expect_serial_answers(problem).fallbacks, 0);
}

TEST(Chunked, ASumOfTinyStepsIsNotTakenForSettled) {
  StepProblem problem(Reach::sequence, 1, "rnn:1:relu", {20'000});
  std::ranges::fill(problem.steps, 1);
  problem.weights = {0x1p-32, 1, 0, 0, 0x1p16, 0};
  expect_serial_answers(problem, 1e-4);
}

TEST(Chunked, AStateThatIsNotFiniteReachesTheLoss) {
  ThreadPool pool(2);
  for (const char* net : {"lstm:2", "gru:2", "mingru:2", "rnn:2"}) {
    StepProblem problem(Reach::sequence, 1, net, {5000});
    problem.steps[1000] = NAN;
    EXPECT_TRUE(std::isnan(
        CpuDevice(pool).evaluate(problem.arch, problem.floats(), problem.source(), {}).front()))
        << net;
  }
}

}  // namespace
}  // namespace shoal::test
