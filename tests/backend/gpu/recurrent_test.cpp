#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "backend/gpu/recurrence_kernel.h"
#include "base/append.h"
#include "nn/initial_weights.h"
#include "support/gpu_nets.h"
#include "support/nvrtc.h"
#include "support/posing_gpu.h"
#include "support/step_problem.h"

namespace shoal::test {
namespace {

/// Every net here ends in a tanh layer and has one head, so that all share their programs.
class GpuRecurrent : public EveryGpuDevice {
 protected:
  static constexpr std::array kEveryCell{"rnn:5", "rnn:3:relu", "lstm:7",
                                         "gru:9", "mingru:18",  "latch:4"};

  static StepProblem series(const std::string& net, const std::vector<Index>& lengths,
                            Index every = 1, std::uint64_t seed = 1) {
    return {Reach::series, 2, net + ",1:tanh", lengths, every, {Head{}}, seed};
  }
  static StepProblem sequences(const std::string& net, const std::vector<Index>& lengths) {
    return {Reach::sequence, 2, net + ",2:tanh", lengths};
  }
  static Problem windows(const std::string& net, const Volume& layout, Index rows) {
    return {layout, net + ",2:tanh", {Head{}}, rows};
  }

  /// Returns what its chunks took.
  ChunkStats expect_agreement(const StepProblem& problem, double tolerance = 1e-5) {
    GpuDevice& own = device(Path::layered);
    expect_answers(own, problem, problem.answers(), tolerance);
    return own.chunk_stats();
  }

  static TrainState learnt(Device& device, const StepProblem& problem, const OptimizerConfig& optim,
                           bool holds = true) {
    const SteppedRows rows = problem.source();
    const auto held = holds ? device.hold(problem.arch, rows) : nullptr;
    return take_steps(device, problem.arch, optim, rows, {optim, problem.floats(), 7},
                      optim.epochs * optim.steps_per_epoch(rows.size()));
  }

  void expect_training_as_on_the_cpu(const StepProblem& problem, const OptimizerConfig& optim) {
    const TrainState expected = learnt(cpu, problem, optim);
    const TrainState state = learnt(device(Path::layered), problem, optim);
    EXPECT_EQ(state.step, expected.step);
    EXPECT_NEAR(state.epoch_loss, expected.epoch_loss, 1e-5);
    EXPECT_TRUE(near(state.weights, {expected.weights.begin(), expected.weights.end()}, 1e-5));
    ASSERT_EQ(state.carry.size(), expected.carry.size());
    EXPECT_TRUE(near(state.carry, {expected.carry.begin(), expected.carry.end()}, 1e-5));
  }

  static OptimizerConfig descent(Index batch, Index bptt = 0) {
    return {.optimizer = Optimizer::sgd, .epochs = 2, .batch = batch, .bptt = bptt, .rate = 0.1F};
  }
};
SHOAL_ON_EVERY_GPU(GpuRecurrent);

TEST_P(GpuRecurrent, SmallSeriesAgreesInTheGeneralKernelAndInChunksInAFittedOne) {
  for (const bool is_card : {false, true}) {
    const StepProblem problem = series("lstm:2", {is_card ? 257 : 5}, 64);
    const auto posing = std::make_shared<PosingGpu>(gpu());
    posing->pose.is_card = is_card;
    GpuDevice own(posing, limits(Path::layered), pool);
    std::vector<float> gradient(problem.weights.size());
    own.gradient(problem.arch, problem.floats(), problem.source(), gradient);
    EXPECT_TRUE(near(gradient, problem.answers().gradient, 1e-5)) << is_card;
    EXPECT_EQ(own.chunk_stats().iterations, is_card ? 4 : 0);
  }
}

TEST_P(GpuRecurrent, SmallCellAgreesWhereTheKernelAllowsFewerThreadsThanTheDevice) {
  if (gpu()->info().largest_group >= 32) GTEST_SKIP() << "One run under Oclgrind has so few";
  const auto card = std::make_shared<PosingGpu>(gpu());
  card->pose.is_card = true;
  card->pose.largest_group = 256;
  GpuDevice own(card, limits(Path::layered), pool);
  const StepProblem problem = series("rnn:17", {3}, 64);
  std::vector<float> gradient(problem.weights.size());
  own.gradient(problem.arch, problem.floats(), problem.source(), gradient);
  EXPECT_TRUE(near(gradient, problem.answers().gradient, 1e-5));
}

TEST_P(GpuRecurrent, EveryCellAgreesOnWindowsSeriesAndSequences) {
  GpuDevice& own = device(Path::layered);
  for (const std::string net : kEveryCell) {
    SCOPED_TRACE(net);
    const std::string stacked = fmt::format("bi{0},bi{0}", net);
    EXPECT_TRUE(agrees(own, windows(net, {3, 1, 14, 1, true}, 70)));
    EXPECT_TRUE(agrees(own, windows(stacked, {2, 1, 3, 1}, 5)));
    EXPECT_GT(expect_agreement(series(net, {700, 1, 7})).passes, 0);
    expect_agreement(sequences(stacked, {5, 1, 30, 300, 2, 13, 1}), 2e-5);
  }
}

TEST_P(GpuRecurrent, WidthsOnEitherSideOfAWorkGroupAgree) {
  for (const char* net : {"gru:31", "lstm:33", "rnn:257"}) {
    SCOPED_TRACE(net);
    expect_agreement(series(net, {256, 3}, 50));
  }
}

TEST_P(GpuRecurrent, FittedKernelsAgreeWithTheWeightsInLocalOrGlobalMemory) {
  const auto card = std::make_shared<PosingGpu>(gpu());
  card->pose.is_card = true;
  card->pose.local_memory = 32 << 10;
  card->pose.largest_group = 256;
  GpuDevice own(card, limits(Path::layered), pool);
  for (const auto& [net, on_chip] : {std::pair{"gru:43", 1}, {"lstm:65", 0}}) {
    SCOPED_TRACE(net);
    const StepProblem problem = series(net, {260, 1, 20}, 3);
    EXPECT_THAT(RecurrenceKernel(card->pose, problem.arch.layers.front().cell, true).source,
                testing::HasSubstr(
                    fmt::format("FITTED 1\n#define REGISTERS 0\n#define ON_CHIP {}", on_chip)));
    expect_answers(own, problem, problem.answers());
  }
}

TEST_P(GpuRecurrent, MixesWithOtherLayersAndSideInputs) {
  for (const char* net : {"conv:4:3:tanh,maxpool:2,bigru:3", "6:tanh,lstm:4,conv:3:2:tanh"})
    EXPECT_TRUE(agrees(device(Path::layered), windows(net, {3, 1, 9, 1, true}, 20))) << net;
  for (StepProblem problem :
       {series("1:tanh,conv:4:3:tanh:dilation=2,gru:3,conv:2:2:tanh,layernorm", {40, 1, 1100}),
        sequences("conv:9:3:tanh:padding=same,bilstm:3,layernorm,bigru:2", {40, 2, 1, 600})}) {
    problem.add_side_inputs(2);
    expect_agreement(problem, 3e-5);
  }
}

TEST_P(GpuRecurrent, NoLengthIsALimit) {
  for (const Index steps : {1, 65535, 65536, 1000000}) {
    SCOPED_TRACE(steps);
    const ChunkStats stats = expect_agreement(
        series(steps == 65535 ? "gru:1" : "lstm:1", {steps}, steps > 65536 ? 5 : 1));
    EXPECT_EQ(stats.fallbacks, 0);
    EXPECT_LE(stats.depth, steps / 50);
  }
  expect_agreement(sequences("rnn:1", std::vector<Index>(65537, 1)));
  EXPECT_TRUE(agrees(device(Path::layered), windows("rnn:1", {1, 1, 65536, 1}, 1)));
}

TEST_P(GpuRecurrent, EveryKindOfLossIsSummedOverManyRows) {
  const StepProblem problem(Reach::series, 2, "gru:2,2:tanh", {9000}, 1,
                            {Head{}, Head{Loss::sharpe}, Head{Loss::cross_entropy, 3}});
  std::vector<float> weights = problem.floats();
  append(weights, initial_weights(problem.arch, 1, {true, true}));
  const SteppedRows rows = problem.source();
  EXPECT_THAT(
      device(Path::layered).evaluate(problem.arch, weights, rows, {}),
      testing::Pointwise(testing::DoubleNear(1e-5), cpu.evaluate(problem.arch, weights, rows, {})));
}

TEST_P(GpuRecurrent, ALongMemorySettlesWithoutFallingBack) {
  for (const char* net : {"lstm:4", "gru:4", "mingru:4", "latch:4"}) {
    SCOPED_TRACE(net);
    StepProblem problem = series(net, {8000}, 10);
    problem.lengthen_memory(2000);
    EXPECT_EQ(expect_agreement(problem, 3e-5).fallbacks, 0);
  }
}

TEST_P(GpuRecurrent, AChaoticNetFallsBackToTheBitsOfARunInOrderAndStaysSo) {
  StepProblem problem = series("gru:16", {1500});
  problem.strengthen_feedback(30);
  const SteppedRows rows = problem.source();
  const OptimizerConfig optim{.optimizer = Optimizer::sgd, .epochs = 3, .clip = 1};
  GpuDevice& own = device(Path::layered);
  TrainState state(optim, problem.floats(), 0);
  const TrainState first = take_steps(own, problem.arch, optim, rows, state, 1);
  const ChunkStats stats = own.chunk_stats();
  EXPECT_GE(stats.fallbacks, 1);
  EXPECT_GT(first.serial_until, 3);
  const TrainState second = take_steps(own, problem.arch, optim, rows, first, 1);
  EXPECT_EQ(own.chunk_stats().passes, stats.passes);
  EXPECT_EQ(second.step, 2);
  EXPECT_EQ(second.step_loss, first.step_loss);
}

TEST_P(GpuRecurrent, NoBitShowsWhichRoundsHadLaunchesOfTheirOwn) {
  StepProblem slow = series("lstm:17", {2000, 900}, 10);
  slow.lengthen_memory(2000);
  StepProblem chaotic = series("gru:16", {1500});
  chaotic.strengthen_feedback(30);
  for (const StepProblem* problem : {&slow, &chaotic}) {
    const auto result_with = [&](Index rounds) {
      GpuLimits few = limits(Path::layered);
      few.chunk_rounds = rounds;
      GpuDevice& own = device(few);
      const Floats weights =
          learnt(own, *problem, {.optimizer = Optimizer::sgd, .epochs = 1, .rate = 0.1F, .clip = 1})
              .weights;
      const ChunkStats stats = own.chunk_stats();
      EXPECT_GT(stats.iterations, 2 * stats.passes);
      return std::tuple(weights, stats.iterations, stats.fallbacks, stats.depth);
    };
    const auto expected = result_with(31);
    EXPECT_EQ(result_with(0), expected);
    EXPECT_EQ(result_with(1), expected);
  }
}

TEST_P(GpuRecurrent, SmallChunksAreCorrectedInLaunchesOfTheirOwnOrFinishedInOrder) {
  StepProblem problem = series("rnn:9", {384}, 128);
  const auto narrow = std::make_shared<PosingGpu>(gpu());
  narrow->pose.largest_group = 16;  // So that each chunk has a work-group.
  GpuDevice own(narrow, limits(Path::layered), pool);
  EXPECT_NEAR(own.evaluate(problem.arch, problem.floats(), problem.source(), {}).front(),
              problem.answers().loss, 1e-5);
  EXPECT_GT(own.chunk_stats().iterations, 1);
  problem.steps[0] = NAN;
  own.evaluate(problem.arch, problem.floats(), problem.source(), {});
  EXPECT_EQ(own.chunk_stats().fallbacks, 1);
}

TEST_P(GpuRecurrent, SmallStepsInOneWaitCarryTheirState) {
  const StepProblem problem = series("lstm:2", {6});
  OptimizerConfig optim = descent(2);
  optim.epochs = 1;
  GpuLimits patient = limits(Path::layered);
  patient.launch_seconds = 1e6;
  const TrainState expected = learnt(cpu, problem, optim);
  const TrainState state = learnt(device(patient), problem, optim);
  EXPECT_TRUE(near(state.weights, {expected.weights.begin(), expected.weights.end()}, 1e-5));
  EXPECT_TRUE(near(state.carry, {expected.carry.begin(), expected.carry.end()}, 1e-5));
}

TEST_P(GpuRecurrent, StepsThatShareAWaitEndAsIfEachHadItsOwn) {
  const StepProblem plain = series("conv:2:2:tanh,gru:16", {7000});
  // In these two, a step in the middle of the epoch spoils those that were queued after it.
  StepProblem broken = plain;
  broken.steps[2 * 2500] = NAN;
  StepProblem chaotic = series("gru:16", {7000});
  chaotic.strengthen_feedback(30);
  OptimizerConfig optim = descent(1200);
  optim.clip = 1;
  for (const StepProblem* problem : {&plain, &std::as_const(broken), &std::as_const(chaotic)}) {
    const auto train = [&](double launch_seconds) {
      const auto counted = std::make_shared<PosingGpu>(gpu());
      GpuLimits timed = limits(Path::layered);
      timed.launch_seconds = launch_seconds;
      GpuDevice own(counted, timed, pool);
      learnt(own, *problem, descent(4000));  // Its first launch takes one step.
      const Index passes = own.chunk_stats().passes;
      counted->downloads = 0;
      const TrainState state = learnt(own, *problem, optim);
      return std::tuple(state, own.chunk_stats().passes - passes, counted->downloads);
    };
    const auto [alone, passes_alone, waits_alone] = train(0);
    const auto [shared, passes, waits] = train(1e6);
    EXPECT_EQ(std::isfinite(shared.step_loss), problem != &broken);
    EXPECT_EQ(shared.serial_until > 0, problem != &plain);
    EXPECT_EQ(std::tie(shared.step, shared.serial_until, shared.weights, shared.carry, passes),
              std::tie(alone.step, alone.serial_until, alone.weights, alone.carry, passes_alone));
    EXPECT_LT(waits, waits_alone * 2 / 3);
  }
}

TEST_P(GpuRecurrent, TheLongSeriesWorkloadTakesAFewHundredDependentSteps) {
  const StepProblem problem(Reach::series, 100, "lstm:32,1:tanh", {50000});
  const std::vector<float> weights = initial_weights(problem.arch, 1, std::vector(100, true));
  const SteppedRows rows = problem.source();
  std::vector<float> expected(weights.size());
  std::vector<float> gradient(weights.size());
  GpuDevice& own = device(Path::layered);
  EXPECT_NEAR(own.gradient(problem.arch, weights, rows, gradient),
              cpu.gradient(problem.arch, weights, rows, expected), 1e-5);
  EXPECT_TRUE(near(gradient, {expected.begin(), expected.end()}, 1e-5));
  EXPECT_EQ(own.chunk_stats().passes, 2);
  EXPECT_LT(own.chunk_stats().depth, 500);
}

TEST_P(GpuRecurrent, TrainsAsOnTheCpu) {
  const StepProblem mixed = series("conv:3:3:tanh:dilation=2,lstm:3,dropout:0.2,gru:2", {48, 24});
  for (const auto& [batch, bptt] : {std::pair{20, 0}, {20, 4}, {3, 0}})
    expect_training_as_on_the_cpu(mixed, descent(batch, bptt));
  expect_training_as_on_the_cpu(series("lstm:3", {1000}), descent(400));
  expect_training_as_on_the_cpu(series("gru:3", {1000}), descent(0, 300));
  std::vector<Index> lengths(23);
  std::iota(lengths.begin(), lengths.end(), 1);
  expect_training_as_on_the_cpu(sequences("bigru:3", lengths), descent(6));
  EXPECT_TRUE(
      trains_as_the_cpu(device(Path::layered), windows("lstm:3", {2, 1, 5, 1}, 170), descent(100)));
}

TEST_P(GpuRecurrent, ACopiedStateGoesOnFromItsCarry) {
  const StepProblem problem = series("conv:2:3:tanh,lstm:3", {50});
  const OptimizerConfig optim = descent(10);
  GpuDevice& own = device(Path::layered);
  TrainState state(optim, problem.floats(), 7);
  for (const Index steps : {1, 2, 4, 3})
    state = take_steps(own, problem.arch, optim, problem.source(), state, steps);
  EXPECT_EQ(state.weights, learnt(own, problem, optim).weights);
}

TEST_P(GpuRecurrent, RaggedNetsShareLaunchesAndKeepTheirBits) {
  const auto counted = std::make_shared<PosingGpu>(gpu());
  GpuDevice own(counted, limits(Path::layered), pool);
  const std::vector<Index> lengths{700, 1, 40, 300, 520, 17, 90, 4500};
  const auto train = [&](Index net, bool holds) {
    StepProblem problem = series("conv:2:2:tanh,gru:3,layernorm", {lengths[net]}, 1, net);
    if (net == 2) problem.steps[9] = NAN;
    return learnt(own, problem, descent(net == 7 ? 0 : 280), holds);
  };
  std::vector<Floats> together(lengths.size());
  pool.set_width(8);
  pool.for_each(8, [&](Index net) { together[net] = train(net, net % 2 == 0).weights; });
  const Index shared = std::exchange(counted->downloads, 0);
  for (Index net = 0; net < 8; ++net) {
    const TrainState alone = train(net, net % 2 == 1);
    EXPECT_EQ(std::isfinite(alone.step_loss), net != 2);
    EXPECT_EQ(together[net], alone.weights) << net;
  }
  EXPECT_LT(shared, counted->downloads * 2 / 3);
}

TEST_P(GpuRecurrent, NetsOnOneSeriesEachCarryTheirOwnState) {
  const StepProblem problem = series("conv:2:2:tanh,lstm:3", {50});
  const SteppedRows rows = problem.source();
  const OptimizerConfig optim = descent(20);
  GpuDevice& own = device(Path::layered);
  const auto train = [&](Index net) {
    const TrainState start(optim, initial_weights(problem.arch, net, {true, true}), net);
    return take_steps(own, problem.arch, optim, rows, start, 5).weights;
  };
  std::vector<Floats> together(3);
  pool.set_width(3);
  pool.for_each(3, [&](Index net) { together[net] = train(net); });
  for (Index net = 0; net < 3; ++net) EXPECT_EQ(together[net], train(net)) << net;
}

TEST_P(GpuRecurrent, APopulationSharesAHeldSeriesWithinTheLimitsOfMemory) {
  constexpr Index kNets = 1024;
  const StepProblem problem(Reach::series, 20, "lstm:2,1:tanh", {60});
  const SteppedRows rows = problem.source();
  const auto same_steps = std::make_unique<SteppedRows>(rows);
  std::vector<float> weights;
  for (Index net = 0; net < kNets; ++net)
    append(weights, initial_weights(problem.arch, net, std::vector(20, true)));
  std::vector<float> expected(kNets * 10);
  const auto losses = cpu.evaluate(problem.arch, weights, {rows, 50, 60}, expected);

  const auto counted = std::make_shared<PosingGpu>(gpu());
  GpuLimits tight = limits(Path::layered);
  tight.scratch = 1 << 19;
  GpuDevice own(counted, tight, pool);
  const auto held = own.hold(problem.arch, rows);
  counted->uploaded_bytes = 0;
  const auto also_held = own.hold(problem.arch, *same_steps);
  EXPECT_LT(counted->uploaded_bytes, 60 * 20 * 4);
  std::vector<float> outputs(expected.size());
  const auto found = own.evaluate(problem.arch, weights, {rows, 50, 60}, outputs);
  EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(1e-5), losses));
  EXPECT_TRUE(near(outputs, {expected.begin(), expected.end()}, 1e-5));
  EXPECT_LT(counted->uploaded_bytes, 4 * std::ssize(weights) + kNets * 200);
  EXPECT_LT(counted->most_bytes, 4 * (tight.scratch + 3 * std::ssize(weights)));
  EXPECT_EQ(device(Path::layered).evaluate(problem.arch, weights, {rows, 50, 60}, {}), found);

  RowRange apart(rows, 3, 13);
  apart.net_stride = 20;
  const auto three = std::span(weights).first(3 * problem.arch.weights());
  EXPECT_THAT(
      own.evaluate(problem.arch, three, apart, {}),
      testing::Pointwise(testing::DoubleNear(1e-5), cpu.evaluate(problem.arch, three, apart, {})));
}

TEST_P(GpuRecurrent, GradientsOfManyWindowsOrSequencesKeepToTheLimitsOfMemory) {
  const auto expect_within = [&](const Architecture& arch, const std::vector<float>& weights,
                                 const RowSource& rows) {
    const auto counted = std::make_shared<PosingGpu>(gpu());
    GpuLimits tight = limits(Path::layered);
    tight.scratch = 1 << 22;
    std::vector<float> gradient(weights.size());
    std::vector<float> roomy(weights.size());
    GpuDevice(counted, tight, pool).gradient(arch, weights, rows, gradient);
    device(Path::layered).gradient(arch, weights, rows, roomy);
    EXPECT_EQ(gradient, roomy);
    EXPECT_LT(counted->most_bytes, 4 * tight.scratch);
  };
  const Problem short_rows = windows("bigru:8", {1, 1, 20, 1}, 1200);
  expect_within(short_rows.arch, short_rows.floats(), short_rows.source());
  const StepProblem long_rows = sequences("bigru:8", std::vector<Index>(600, 50));
  expect_within(long_rows.arch, long_rows.floats(), long_rows.source());
}

TEST(RecurrenceKernel, KeepsAnLstmOf32UnitsInRegistersAndOtherCellsOffTheStack) {
  if (!has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  const GpuInfo card{.id = "", .name = "", .local_memory = 227 << 10, .largest_group = 1024};
  for (const auto& [cell, back] : {
           std::pair{CellConfig{Cell::lstm, 100, 32}, false},
           {{Cell::lstm, 100, 32}, true},
           {{Cell::gru, 1, 64}, true},
           {{Cell::latch, 1, 8}, false},
       }) {
    for (const int capability : {80, 90}) {
      if (capability == 80 && cell.kind != Cell::lstm) continue;
      const KernelUse use =
          compile_with_nvrtc(RecurrenceKernel(card, cell, back).source, capability)
              .at("recurrence");
      EXPECT_EQ(use.spilled_bytes + use.stack_bytes, 0) << cell.units << " units, back " << back;
    }
  }
}

}  // namespace
}  // namespace shoal::test
