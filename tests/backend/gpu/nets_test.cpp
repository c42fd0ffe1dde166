#include <cmath>

#include "backend/gpu/gpu_ops.h"
#include "backend/gpu/nets/fused_source.h"
#include "support/gpu_nets.h"

namespace shoal::test {
namespace {

class GpuNets : public EveryGpuDevice {
 protected:
  static constexpr std::array kPaths{Path::fused, Path::layered};

  /// Every activation and every loss that has a derivative, with a skip and held weights.
  static Problem everything(Index rows) {
    Problem problem(5,
                    "7:relu,3:leaky-relu,4:elu,5:gelu,2:silu,6:softplus,3:linear,9:tanh,4:sigmoid",
                    {Head{Loss::mse}, Head{Loss::mae}, Head{Loss::mae}, Head{Loss::huber, 1, 0.7F},
                     Head{Loss::cross_entropy}, Head{Loss::cross_entropy, 5}, Head{Loss::poisson},
                     Head{Loss::tweedie, 1, 1, 1.3F}},
                    rows);
    problem.add_skip();
    problem.arch.held = {0, 17, 100};
    return problem;
  }

  static Problem plain(Index rows, std::uint64_t seed = 1) {
    return {6, "9:tanh,5:gelu", {Head{}, Head{Loss::cross_entropy, 3}}, rows, seed};
  }
};
SHOAL_ON_EVERY_GPU(GpuNets);

TEST_P(GpuNets, EveryActivationAndLossAgreesWithTheReference) {
  ASSERT_TRUE(fused_source(everything(1).arch, limits(Path::fused).local_bytes));
  for (const Path path : kPaths) {
    EXPECT_TRUE(agrees(device(path), everything(37)));
    EXPECT_TRUE(trains_as_the_cpu(device(path), everything(37),
                                  {.optimizer = Optimizer::sgd,
                                   .epochs = 2,
                                   .batch = 10,
                                   .rate = 0.05F,
                                   .weight_decay = 0.1F,
                                   .dropout = 0.2F,
                                   .clip = 0.2F}));
  }
}

TEST_P(GpuNets, SmallMixtureAgreesWithTheReference) {
  EXPECT_TRUE(agrees(device(Path::layered), Problem::mixture(37).with_all_targets()));
  EXPECT_TRUE(
      trains_as_the_cpu(device(Path::fused), Problem::mixture(37),
                        {.optimizer = Optimizer::sgd, .epochs = 2, .batch = 10, .rate = 0.05F}));
}

TEST_P(GpuNets, LossesWithNoGradientAgreeWithTheCpu) {
  const Problem problem(
      3, "4:tanh",
      {Head{Loss::sharpe}, Head{Loss::error_rate}, Head{Loss::sharpe}, Head{Loss::error_rate, 4}},
      301);
  const auto loss_on = [&](Device& own) {
    return own.evaluate(problem.arch, problem.floats(), problem.source(), {}).front();
  };
  for (const Path path : kPaths) EXPECT_NEAR(loss_on(device(path)), loss_on(cpu), 1e-5);
}

TEST_P(GpuNets, RowsOnEitherSideOfEveryTileAgree) {
  for (const Path path : kPaths) {
    GpuDevice& own = device(path);
    for (const Index rows : {1, 2, 3, 4, 5, 15, 16, 17, 31, 63, 64, 65, 127, 255, 256, 257, 1031})
      EXPECT_TRUE(agrees(own, plain(rows))) << rows << " rows";
    const Problem problem = plain(1);
    EXPECT_EQ(own.evaluate(problem.arch, problem.floats(), {problem.source(), 0, 0}, {}),
              Vector{0});
    EXPECT_TRUE(own.evaluate(problem.arch, {}, problem.source(), {}).empty());
  }
}

TEST_P(GpuNets, LayersOfWidthsOnEitherSideOfEveryBlockAgree) {
  GpuDevice& own = device(Path::layered);
  for (const Index size : {1, 2, 7, 8, 9, 15, 16, 17, 63, 64, 65, 131, 255, 256, 257})
    EXPECT_TRUE(
        agrees(own, {size, fmt::format("{0}:tanh,{0}:gelu", size), plain(1).arch.heads, 21}))
        << size;
}

TEST_P(GpuNets, NetsOfNearlyAsManyInputsShareAKernel) {
  GpuDevice& own = device(Path::fused);
  const auto with_inputs = [](Index inputs) {
    Problem problem(inputs, "5:tanh", {Head{}, Head{}}, 21);
    problem.add_skip();
    problem.arch.held = {1};
    return problem;
  };
  const auto source_of = [&](Index inputs) {
    return fused_source(with_inputs(inputs).arch, limits(Path::fused).local_bytes).value();
  };
  for (const Index inputs : {33, 34, 39, 47, 48}) {
    EXPECT_TRUE(source_of(inputs) == source_of(48)) << inputs;
    EXPECT_TRUE(agrees(own, with_inputs(inputs))) << inputs;
    EXPECT_TRUE(trains_as_the_cpu(own, with_inputs(inputs),
                                  {.epochs = 2, .batch = 10, .rate = 0.01F, .epsilon = 1e-4F}));
  }
  EXPECT_FALSE(source_of(49) == source_of(48));
}

TEST_P(GpuNets, WeightsThatChangeBetweenCallsAreSentAgain) {
  GpuDevice& own = device(Path::fused);
  const Problem problem = plain(9);
  std::vector<float> weights = problem.floats();
  for (int round = 0; round < 3; ++round) {
    EXPECT_NEAR(own.evaluate(problem.arch, weights, problem.source(), {}).front(),
                cpu.evaluate(problem.arch, weights, problem.source(), {}).front(), 1e-5);
    for (float& weight : weights) weight *= 2;
  }
}

TEST_P(GpuNets, AWideFusedNetAgreesInItsShortestTile) {
  const Problem problem(33, "65:tanh,1:tanh,31:relu,16:tanh,63:tanh", {Head{}}, 50);
  GpuLimits own = limits(Path::fused);
  own.local_bytes = 1;
  while (!fused_source(problem.arch, own.local_bytes)) own.local_bytes += 1024;
  if (own.local_bytes > gpu()->info().local_memory) GTEST_SKIP() << "its local memory is too small";
  EXPECT_TRUE(agrees(device(own), problem));
  EXPECT_TRUE(trains_as_the_cpu(device(own), problem,
                                {.epochs = 2, .batch = 37, .rate = 0.01F, .epsilon = 1e-4F}));
}

TEST_P(GpuNets, ImportedActivationsAgreeWithTheCpu) {
  using enum Activation;
  Problem problem(4, "3,3,3,3,3,3,5,4", {Head{}, Head{}}, 70);
  const std::vector<Transfer> kinds{{logistic, {2, 2, -1}},
                                    {softsign, {1, 0.5F, 0.5F}},
                                    {ramp, {-0.5F, 0.5F, -1, 1, 2}},
                                    {signed_log},
                                    {sine, {2}},
                                    {gaussian, {1.5F}},
                                    {softmax, {2, 1e-3F}},
                                    {softmax, {1e20F, 1e-13F}}};
  for (std::size_t i = 0; i < kinds.size(); ++i) problem.arch.layers[i].activation = kinds[i];
  EXPECT_TRUE(trains_as_the_cpu(device(Path::fused), problem,
                                {.optimizer = Optimizer::sgd, .epochs = 3, .rate = 20}));
  problem.arch.layers[7].activation = {winners, {2}};
  problem.arch.layers[6].activation = kinds[7];
  const auto loss_on = [&](Device& own) {
    return own.evaluate(problem.arch, problem.floats(), problem.source(), {}).front();
  };
  EXPECT_NEAR(loss_on(device(Path::fused)), loss_on(cpu), 1e-5);
}

TEST_P(GpuNets, EveryOptimizerFollowsTheReference) {
  for (const Path path : kPaths) {
    for (const Index rows : {50, 1100}) {
      const Problem problem = plain(rows);
      for (OptimizerConfig optim :
           {OptimizerConfig{
                .rate = 0.01F, .weight_decay = 0.1F, .clip = 0.1F, .beta1 = 0.5F, .epsilon = 0.01F},
            OptimizerConfig{.optimizer = Optimizer::sgd,
            .rate = 0.05F,
            .weight_decay = 0.1F,
            .first_l1 = 0.6F,
            .last_l1 = 0.2F},
            OptimizerConfig{.optimizer = Optimizer::rprop,
            .rate = 0.3F,
            .weight_decay = 0.01F,
            .min_step = 0.05F,
            .max_step = 0.4F}}) {
        optim.schedule = Schedule::constant;
        optim.epochs = 8;
        EXPECT_TRUE(near(trained(device(path), problem, optim).weights,
                         reference_training(problem.arch, problem.weights, problem.rows, optim),
                         5e-5))
            << kOptimizers[optim.optimizer] << " on " << rows;
      }
    }
  }
}

TEST_P(GpuNets, BatchesAreShuffledAndDroppedAsOnTheCpu) {
  for (const Path path : kPaths) {
    for (const Index batch : {7, 300, 1100})
      EXPECT_TRUE(trains_as_the_cpu(device(path), plain(batch < 1000 ? 701 : 2301),
                                    {.epochs = 2, .batch = batch, .rate = 0.01F, .dropout = 0.25F}))
          << batch;
  }
}

TEST_P(GpuNets, AShuffleOfMoreRowsThanItsDrawnWordsServeIsTheCpus) {
  EXPECT_TRUE(
      trains_as_the_cpu(device(Path::fused), {2, "2:tanh", {Head{}}, 70'001},
                        {.optimizer = Optimizer::sgd, .epochs = 1, .batch = 1000, .rate = 0.5F}));
}

TEST_P(GpuNets, BothSidesOfAProductsSquareGiveTheSameBits) {
  constexpr Index kUnits = 70;
  constexpr Index kRows = 37;
  constexpr Index kDepth = 83;
  RandomStream random(1, Draw::bench);
  std::vector<float> values((kUnits + kRows) * kDepth);
  for (float& value : values) value = static_cast<float>(random.normal());
  const auto factors = to_gpu(*gpu(), values);
  const Program& program = gpu()->program(
      GpuOps::source(Formulas::with_usual(plain(1).arch), limits(Path::layered).tensor_cores));
  const auto product = [&](Index side) {
    const auto out = to_gpu(*gpu(), std::vector<float>(kUnits * (kRows + 1)));
    GpuOps::launch_product(program, side, {1, kUnits, kRows}, kDepth, kDepth,
                           {factors.get(), kDepth, 1}, {factors.get() + kUnits * kDepth, 1, kRows},
                           {out.get(), kRows + 1}, {out.get() + kRows, kRows + 1});
    return from_gpu(*gpu(), out.get(), kUnits * (kRows + 1));
  };
  std::vector<double> expected(kUnits * (kRows + 1));
  for (Index unit = 0; unit < kUnits; ++unit) {
    for (Index k = 0; k < kDepth; ++k) {
      for (Index row = 0; row <= kRows; ++row)
        expected[unit * (kRows + 1) + row] +=
            double{values[unit * kDepth + k]} *
            (row < kRows ? values[kUnits * kDepth + k * kRows + row] : 1);
    }
  }
  EXPECT_TRUE(near(product(GpuOps::kSmallSide), expected, 1e-5));
  EXPECT_EQ(product(GpuOps::kSmallSide), product(GpuOps::kLargeSide));
}

TEST_P(GpuNets, NoLimitOfMemoryOrTimeShowsInTheBits) {
  const Problem problem = plain(1500);
  for (const Path path : kPaths) {
    GpuLimits tight = limits(path);
    tight.held_rows = 1000;
    tight.streamed_rows = 2000;
    tight.scratch = 100;
    GpuLimits brief = limits(path);
    brief.launch_seconds = 1e-9;
    for (const OptimizerConfig& optim :
         {OptimizerConfig{.epochs = 2, .batch = 64, .rate = 0.01F, .dropout = 0.1F},
          OptimizerConfig{.optimizer = Optimizer::rprop, .epochs = 4, .rate = 0.1F}}) {
      const TrainState expected = trained(device(path), problem, optim);
      for (const GpuLimits& own : {tight, brief}) {
        const TrainState state = trained(device(own), problem, optim);
        EXPECT_EQ(state.weights, expected.weights);
        EXPECT_EQ(state.epoch_loss, expected.epoch_loss);
      }
    }
  }
}

TEST_P(GpuNets, NetsInFlightTogetherGetTheBitsThatEachGetsAlone) {
  const auto optim_of = [](Index net) {
    return OptimizerConfig{.optimizer = net % 3 == 0 ? Optimizer::sgd : Optimizer::adam,
                           .epochs = 2,
                           .batch = net % 5 == 0 ? 1100 : 10 + net,
                           .rate = net == 6 ? 1e12F : 0.01F,
                           .dropout = net % 2 == 0 ? 0.0F : 0.1F};
  };
  for (const Path path : kPaths) {
    GpuDevice& own = device(path);
    const auto train = [&](Index net) {
      return trained(own, plain((net % 5 == 0 ? 1100 : 30) + 37 * net, net), optim_of(net),
                     net % 4 != 0);
    };
    std::vector<Floats> together(14);
    pool.set_width(9);
    pool.for_each(std::ssize(together), [&](Index net) { together[net] = train(net).weights; });
    for (Index net = 0; net < std::ssize(together); ++net) {
      const TrainState alone = train(net);
      EXPECT_EQ(std::isfinite(alone.step_loss), net != 6);
      if (net != 6) {
        EXPECT_EQ(together[net], alone.weights) << net;
      }
    }
  }
}

TEST_P(GpuNets, ACopiedStateContinuesAsIfNeverStopped) {
  const Problem problem = plain(103);
  const OptimizerConfig optim{.epochs = 4, .batch = 10, .rate = 0.01F, .dropout = 0.2F};
  GpuDevice& own = device(Path::fused);
  TrainState state(optim, problem.floats(), 0x123456789);
  for (const Index steps : {1, 6, 15, 22})
    state = take_steps(own, problem.arch, optim, problem.source(), state, steps);
  EXPECT_EQ(state.weights, trained(own, problem, optim).weights);
}

TEST_P(GpuNets, SeveralNetsScoreSharedRowsOrTheirOwn) {
  const Problem problem = plain(900);
  const TableRows rows = problem.source();
  std::vector<float> weights;
  for (const int net : {1, 2, 3})
    std::ranges::copy(plain(1, net).floats(), std::back_inserter(weights));
  for (const Index net_stride : {0, 290}) {
    RowRange range(rows, 3, 293);
    range.net_stride = net_stride;
    std::vector<float> expected(3 * 4 * 290);
    const Vector losses = cpu.evaluate(problem.arch, weights, range, expected);
    for (const Path path : kPaths) {
      std::vector<float> outputs(expected.size());
      EXPECT_NEAR(device(path).evaluate(problem.arch, weights, range, outputs)[2], losses[2], 1e-5);
      EXPECT_TRUE(near(outputs, {expected.begin(), expected.end()}, 1e-5));
    }
  }
}

TEST_P(GpuNets, SmallNetsAgreeAndTrainOnBothPaths) {
  for (const Path path : kPaths) {
    GpuDevice& own = device(path);
    EXPECT_TRUE(agrees(own, plain(67)));
    EXPECT_TRUE(trains_as_the_cpu(own, plain(21),
                                  {.batch = 13, .rate = 0.01F, .dropout = 0.2F, .clip = 0.1F}));
  }
}

TEST_P(GpuNets, SmallNetBeyondSixteenKilobytesFindsAPathByItself) {
  Problem problem(40, "50:tanh", {Head{}}, 5);
  problem.add_skip();
  problem.arch.held = {3};
  EXPECT_FALSE(fused_source(problem.arch, 16 << 10));
  EXPECT_TRUE(
      trains_as_the_cpu(device(Path::fused), problem, {.optimizer = Optimizer::sgd, .rate = 0.1F}));
}

TEST_P(GpuNets, SmallCurvatureAgreesWithTheCpu) {
  Problem problem(2, "3:tanh", {Head{}, Head{}}, 19);
  problem.arch.layers[1].activation = {Activation::softmax, {1e20F, 1e-13F}};
  problem.arch.held = {4};
  const Index count = problem.arch.weights();
  Vector expected(count * count);
  Vector matrix(count * count);
  cpu.curvature(problem.arch, problem.floats(), problem.source(), expected);
  GpuDevice& own = device(Path::layered);
  own.curvature(problem.arch, problem.floats(), problem.source(), matrix);
  EXPECT_TRUE(near(std::vector<float>(matrix.begin(), matrix.end()), expected, 1e-5));
  problem.arch.layers[1].activation = {Activation::winners, {1}};
  EXPECT_NEAR(own.evaluate(problem.arch, problem.floats(), problem.source(), {}).front(),
              cpu.evaluate(problem.arch, problem.floats(), problem.source(), {}).front(), 1e-5);
}

TEST_P(GpuNets, FullMemoryIsAnErrorThatSaysSo) {
  GpuLimits own = limits(Path::fused);
  own.states = 200;
  try {
    trained(device(own), plain(5), {.rate = 0.01F});
    FAIL() << "it fitted";
  } catch (const DeviceError& error) {
    EXPECT_NE(std::string(error.what()).find("the memory of " + id() + " is full"),
              std::string::npos);
  }
}

}  // namespace
}  // namespace shoal::test
