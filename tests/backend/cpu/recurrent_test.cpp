// Recurrent layers on short windows, series and sequences.

#include <numeric>

#include <gmock/gmock.h>

#include "backend/cpu/cpu_device.h"
#include "base/random.h"
#include "nn/ops/route.h"
#include "support/every_target.h"
#include "support/step_problem.h"

namespace shoal::test {
namespace {

class Recurrent : public EveryTarget {
 protected:
  ThreadPool pool{2};
};
SHOAL_ON_EVERY_TARGET(Recurrent);

constexpr std::array kCellNets{"rnn:5", "rnn:3:relu", "lstm:17", "gru:9", "mingru:18", "latch:4"};

void expect_window_answers(Device& device, const Problem& problem) {
  Vector expected;
  const double loss = reference_loss(problem.arch, problem.weights, problem.rows, &expected);
  std::vector<float> gradient(expected.size(), NAN);
  EXPECT_NEAR(device.gradient(problem.arch, problem.floats(), problem.source(), gradient), loss,
              1e-5 * (1 + loss));
  EXPECT_TRUE(near(gradient, expected, 1e-5));
}

/// The sum of one epoch's gradients, at weights that stay as they are.
TrainState gather_gradients(Device& device, const StepProblem& problem, Index batch, Index bptt) {
  const OptimizerConfig optim{
      .optimizer = Optimizer::sgd, .batch = batch, .bptt = bptt, .momentum = 1};
  const SteppedRows source = problem.source();
  const Index steps = optim.steps_per_epoch(source.size());
  TrainState state =
      take_steps(device, problem.arch, optim, source, {optim, problem.floats(), 0}, 1);
  state = take_steps(device, problem.arch, optim, source, state, steps - 1);
  for (float& sum : state.slots) sum /= static_cast<float>(steps);
  return state;
}

TEST_P(Recurrent, EveryCellOnWindowsAgreesWithTheReference) {
  CpuDevice device(pool);
  for (const std::string net : kCellNets) {
    SCOPED_TRACE(net);
    expect_window_answers(device, Problem({3, 1, 14, 1, true}, net, {Head{}}, 19));
    expect_window_answers(device,
                          Problem({2, 1, 3, 1}, fmt::format("bi{0},bi{0}", net), {Head{}}, 5));
  }
}

TEST_P(Recurrent, WindowsMixWithOtherLayers) {
  CpuDevice device(pool);
  for (const char* net :
       {"conv:4:3:tanh,maxpool:2,bigru:3,5:tanh", "6:tanh,lstm:4,conv:3:2:tanh,avgpool:all",
        "layernorm,gru:2,dropout:0.5,rnn:3,layernorm"}) {
    SCOPED_TRACE(net);
    Problem problem({3, 1, 9, 1, true}, net, {Head{}, Head{Loss::cross_entropy, 3}}, 150);
    problem.add_skip();
    expect_window_answers(device, problem);
  }
}

TEST_P(Recurrent, EveryCellOnSeriesAndSequencesAgreesWithTheReference) {
  CpuDevice device(pool);
  for (const std::string net : kCellNets) {
    SCOPED_TRACE(net);
    for (const StepProblem& problem :
         {StepProblem(Reach::series, 3, net, {1}), StepProblem(Reach::series, 3, net, {130, 1, 7}),
          StepProblem(Reach::sequence, 2, fmt::format("bi{0},bi{0}", net),
                      {5, 1, 30, 2, 13, 12, 4, 4, 9, 1})})
      expect_answers(device, problem, problem.answers());
  }
}

TEST_P(Recurrent, StepsMixWithOtherLayersAndSideInputs) {
  CpuDevice device(pool);
  const std::vector<Head> heads{Head{}, Head{Loss::cross_entropy, 3}};
  for (const auto& [reach, net] :
       {std::pair{Reach::series,
                  "1:tanh,conv:4:3:tanh:dilation=2,gru:3,conv:2:2:silu,layernorm,4:tanh"},
        {Reach::series, "dropout:0.1,conv:3:2:tanh,lstm:2,layernorm,dropout:0.2,mingru:3"},
        {Reach::sequence, "conv:3:3:tanh:padding=same,bilstm:3,4:gelu,bigru:2,3:tanh"}}) {
    SCOPED_TRACE(net);
    StepProblem problem(reach, 2, net, {40, 2, 1, 150}, 3, heads);
    problem.add_side_inputs(2);
    expect_answers(device, problem, problem.answers(), 2e-5);
  }
}

TEST_P(Recurrent, BatchesOfASeriesCarryTheStateAndCutTheGradient) {
  CpuDevice device(pool);
  for (const auto& [batch, bptt] : {std::pair{12, 0}, {12, 4}, {0, 7}, {1, 0}}) {
    SCOPED_TRACE(fmt::format("batch {}, bptt {}", batch, bptt));
    const StepProblem problem(Reach::series, 2, "conv:3:3:tanh:dilation=2,lstm:3,gru:2", {48, 24});
    const auto expected = problem.answers(bptt > 0 ? bptt : batch);
    const TrainState state = gather_gradients(device, problem, batch, bptt);
    EXPECT_NEAR(state.epoch_loss, expected.loss, 1e-5);
    EXPECT_TRUE(near(state.slots, expected.gradient, 1e-5));
  }
}

TEST_P(Recurrent, ShuffledBatchesOfSequencesCoverEachOnce) {
  CpuDevice device(pool);
  std::vector<Index> lengths(24);
  std::iota(lengths.begin(), lengths.end(), 1);
  const StepProblem problem(Reach::sequence, 2, "bigru:3", lengths);
  EXPECT_TRUE(
      near(gather_gradients(device, problem, 6, 0).slots, problem.answers().gradient, 1e-5));
}

TEST_P(Recurrent, WithDropoutTheGradientIsThatOfTheLossWithItsMasks) {
  CpuDevice device(pool);
  StepProblem problem(Reach::series, 2, "dropout:0.2,4:tanh,gru:5,dropout:0.5,lstm:3,3:tanh",
                      {300});
  const OptimizerConfig optim{.optimizer = Optimizer::sgd, .dropout = 0.3F};
  const auto step = [&] {
    return take_steps(device, problem.arch, optim, problem.source(), {optim, problem.floats(), 0},
                      1);
  };
  const TrainState start = step();
  EXPECT_GT(std::abs(start.step_loss - problem.answers().loss), 1e-3);
  Vector differences;
  for (double& weight : problem.weights) {
    weight += 0.01;
    const double above = step().step_loss;
    weight -= 0.02;
    differences.push_back((above - step().step_loss) / 0.02);
    weight += 0.01;
  }
  EXPECT_TRUE(near(start.slots, differences, 2e-3));
}

TEST_P(Recurrent, LaterRowsAreRunInFromTheStartForManyNetsAndAgain) {
  CpuDevice device(pool);
  StepProblem problem(Reach::series, 2, "lstm:3", {30, 20});
  std::vector<float> weights;
  Vector expected;
  for (int net = 0; net < 70; ++net) {
    problem.strengthen_feedback(0.96F);
    std::ranges::copy(problem.weights, std::back_inserter(weights));
    std::ranges::copy_n(problem.answers().outputs.begin() + 25, 10, std::back_inserter(expected));
  }
  std::vector<float> outputs(expected.size());
  std::vector<float> again(expected.size());
  const SteppedRows source = problem.source();
  device.evaluate(problem.arch, weights, {source, 25, 35}, outputs);
  device.evaluate(problem.arch, weights, {source, 25, 35}, again);
  EXPECT_TRUE(near(outputs, expected, 1e-5));
  EXPECT_EQ(outputs, again);
}

TEST(Routes, PackSequencesWithNoPaddingAndGiveALongOneAPartOfItsOwn) {
  const StepProblem problem(Reach::sequence, 1, "rnn:1", {2, 40'000, 3, 1});
  const std::vector<Index> rows{1, 3, 0, 2};
  Route route;
  route.lay(problem.source(), rows, {});
  EXPECT_THAT(route.lasts, testing::ElementsAre(39'999, 40'000, 40'002, 40'005));
  EXPECT_THAT(route.origins, testing::ElementsAre(2, 40'005, 0, 40'002));
  EXPECT_THAT(cut_routes(problem.source(), rows, 100, 8), testing::ElementsAre(1, 4));
}

TEST_P(Recurrent, RandomNetsAgreeWithTheReference) {
  CpuDevice device(pool);
  RandomStream random(GetParam(), Draw::bench);
  const auto up_to = [&](Index most) { return static_cast<Index>(1 + random.bits() % most); };
  for (int round = 0; round < 25; ++round) {
    const Reach reach = up_to(2) == 1 ? Reach::series : Reach::sequence;
    std::vector<std::string> layers;
    for (Index left = up_to(3); left > 0; --left) {
      if (up_to(3) == 1) layers.push_back(fmt::format("conv:{}:{}:tanh", up_to(5), up_to(4)));
      layers.push_back(fmt::format("{}{}:{}", reach == Reach::sequence && up_to(2) == 1 ? "bi" : "",
                                   kCells.spellings.at(up_to(4) - 1), up_to(20)));
    }
    std::vector<Index> lengths(up_to(12));
    for (Index& length : lengths) length = up_to(up_to(30));
    const std::string net = fmt::format("{}", fmt::join(layers, ","));
    SCOPED_TRACE(net);
    const StepProblem problem(reach, up_to(20), net, lengths, up_to(3), {Head{}}, round);
    expect_answers(device, problem, problem.answers());
  }
}

}  // namespace
}  // namespace shoal::test
