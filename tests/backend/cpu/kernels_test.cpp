#include <cmath>
#include <numeric>

#include "nn/layers/network.h"
#include "support/every_target.h"
#include "support/problem.h"
#include "support/property.h"

namespace shoal::test {
namespace {

class Kernels : public EveryTarget {
 protected:
  struct Result {
    std::vector<double> losses;
    std::vector<float> gradient;
  };

  /// The mean loss and its gradient for each net in `weights`, in tiles of `tile_rows`.
  static Result run(const Problem& problem, const std::vector<float>& weights, Index tile_rows,
                    Pass pass = {}) {
    const Index count = std::ssize(problem.rows);
    const double scale = 1 / static_cast<double>(count * problem.arch.targets());
    pass.nets = std::ssize(weights) / problem.arch.weights();
    Result result{std::vector<double>(pass.nets), std::vector<float>(weights.size(), NAN)};
    pass.weights = weights.data();
    pass.net_stride = problem.arch.weights();
    pass.gradient = result.gradient.data();
    Network network(ops(), problem.arch, pass.nets, tile_rows);
    const TableRows source = problem.source();
    for (pass.first_row = 0; pass.first_row < count; pass.first_row += tile_rows) {
      pass.rows = std::min(tile_rows, count - pass.first_row);
      pass.add_gradient = pass.first_row > 0;
      std::vector<Index> rows(pass.rows);
      std::iota(rows.begin(), rows.end(), pass.first_row);
      network.load(source, rows);
      network.run(pass, static_cast<float>(scale), result.losses);
    }
    for (double& loss : result.losses) loss *= scale;
    return result;
  }

  static testing::AssertionResult agrees(const Problem& problem, Index tile_rows) {
    Vector gradient;
    const double loss = reference_loss(problem.arch, problem.weights, problem.rows, &gradient);
    const Result result = run(problem, problem.floats(), tile_rows);
    if (!(std::abs(result.losses[0] - loss) <= 1e-5 * (1 + loss))) {
      return testing::AssertionFailure() << "the loss is " << result.losses[0] << ", not " << loss;
    }
    return near(result.gradient, gradient, 5e-5);
  }

  /// f of each value.
  static Floats activate(Activation f, Floats values) {
    const Index count = std::ssize(values);
    values.resize(round_up(count, kVectorPad));
    const Tile tile{values.data(), std::ssize(values)};
    ops().activate({1, 1, count}, f, tile, tile);
    return values;
  }
};
SHOAL_ON_EVERY_TARGET(Kernels);

TEST_P(Kernels, EveryActivationAndLossAgreesWithTheReference) {
  for (const std::string_view f : kActivations.spellings) {
    for (const Head head :
         {Head{Loss::mse}, Head{Loss::mae}, Head{Loss::huber, 1, 0.7F}, Head{Loss::cross_entropy},
          Head{Loss::cross_entropy, 5}, Head{Loss::poisson}, Head{Loss::tweedie, 1, 1, 1.3F}}) {
      EXPECT_TRUE(agrees(Problem(5, fmt::format("7:{0},6:{0}", f), {head}, 37), 32))
          << f << ' ' << kLosses[head.loss];
    }
  }
}

TEST_P(Kernels, WidthsAndRowsOnEitherSideOfEveryBlockAgree) {
  for (const Index size : {1,  2,  3,  4,  5,  7,  8,  9,  11, 12, 13, 15, 16,  17,  23,  24,
                           25, 31, 32, 33, 40, 47, 48, 49, 63, 64, 65, 81, 127, 128, 129, 257}) {
    EXPECT_TRUE(agrees(Problem(size, "13:tanh", {Head{}}, 9), 16)) << size << " inputs";
    EXPECT_TRUE(agrees(Problem(17, fmt::format("{}:tanh,2:silu", size), {Head{}}, 9), 16))
        << size << " units";
    EXPECT_TRUE(agrees(Problem(33, "12:tanh", {Head{}}, size), 272)) << size << " rows";
  }
}

TEST_P(Kernels, GeneratedShapesAgree) {
  for_all([] {
    std::vector<std::string> layers(*rc::gen::inRange(0, 4));
    for (std::string& layer : layers) {
      layer = fmt::format("{}:{}", *rc::gen::inRange(1, 40),
                          *rc::gen::element("tanh", "linear", "gelu", "elu"));
    }
    std::vector<Head> heads(*rc::gen::inRange(1, 4));
    for (Head& head : heads)
      head = *rc::gen::arbitrary<bool>() ? Head{}
                                         : Head{Loss::cross_entropy, *rc::gen::inRange(1, 12)};
    Problem problem(*rc::gen::inRange(1, 40),
                    layers.empty() ? "none" : fmt::format("{}", fmt::join(layers, ",")), heads,
                    *rc::gen::inRange(1, 70), *rc::gen::arbitrary<std::uint64_t>());
    if (*rc::gen::arbitrary<bool>()) problem.add_skip();
    const auto result = agrees(problem, *rc::gen::element(16, 48, 128));
    if (!result) RC_FAIL(result.message());
  });
}

TEST_P(Kernels, ConvolutionAgreesOnEitherSideOfEveryBlock) {
  for (const Index size : {1, 2, 3, 4, 5, 7, 8, 9, 15}) {
    const auto net = fmt::format("conv:{0}:1:tanh,conv:{0}:3:silu:padding=1", size);
    EXPECT_TRUE(agrees(Problem({size, 1, size, 1}, net, {Head{}}, 3), 16)) << size;
  }
  for (const Index rows : {1, 15, 17, 49})
    EXPECT_TRUE(agrees(Problem({1, 9, 11, 2}, "conv:2:2:tanh", {Head{}}, rows), 32)) << rows;
}

TEST_P(Kernels, WindowsAgreeAcrossStridesPaddingsAndDilations) {
  for_all([] {
    const bool image = *rc::gen::arbitrary<bool>();
    const auto sizes = [&](int least, int most) {
      const int first = *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
      const int second = *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
      return image ? fmt::format("{}x{}", first, second) : std::to_string(first);
    };
    const std::string window =
        *rc::gen::arbitrary<bool>()
            ? fmt::format("conv:2:{}:gelu:stride={}:padding={}:dilation={}", sizes(1, 3),
                          sizes(1, 4), *rc::gen::element<std::string>(sizes(0, 4), "same"),
                          sizes(1, 3))
            : fmt::format("{}:{}:stride={}:padding={}", *rc::gen::element("maxpool", "avgpool"),
                          sizes(2, 4), sizes(1, 5), sizes(0, 1));
    // A layer with weights comes first, so that the gradient by the window's input shows.
    const std::string net =
        *rc::gen::element("layernorm,", "conv:2:1:tanh,", "conv:1:1:gelu,") + window;
    const Volume volume{2, image ? 7 : 1, *rc::gen::inRange(7, 10), image ? 2 : 1,
                        *rc::gen::arbitrary<bool>()};
    const auto result =
        agrees(Problem(volume, net, std::vector<Head>(*rc::gen::element(1, 2)), 2), 16);
    if (!result) RC_FAIL(net + ": " + result.message());
  });
}

TEST_P(Kernels, OverlappingPoolsAddUpTheirGradients) {
  for (const char* net : {"conv:2:2:relu,maxpool:3:stride=1,conv:3:2:elu,maxpool:2:stride=1",
                          "layernorm,maxpool:3:stride=1:padding=1,maxpool:3:stride=2",
                          "avgpool:2:stride=1,conv:2:1:tanh,avgpool:3:stride=1,avgpool:all"})
    EXPECT_TRUE(agrees(Problem({2, 6, 7, 2}, net, {Head{}, Head{}}, 19), 16)) << net;
}

TEST_P(Kernels, MaxPoolingKeepsNaN) {
  for (int place = 0; place < 3; ++place) {
    Problem problem({1, 1, 3, 1}, "maxpool:3", {Head{}}, 1);
    problem.rows[0].inputs[place] = NAN;
    EXPECT_TRUE(std::isnan(run(problem, problem.floats(), 16).losses[0])) << place;
  }
}

TEST_P(Kernels, LayerNormAgreesFromOneUnitToManyAndFarFromZero) {
  for (const Index units : {1, 3, 257}) {
    const auto net = fmt::format("{}:linear,layernorm:tanh", units);
    EXPECT_TRUE(agrees(Problem(4, net, {Head{}}, 21), 16)) << units;
  }
  Problem far(9, "layernorm,3:tanh,layernorm", {Head{}, Head{}}, 5);
  for (Row& row : far.rows) {
    for (double& input : row.inputs) input = static_cast<float>(input + 50);
  }
  EXPECT_TRUE(agrees(far, 16));
}

TEST_P(Kernels, NetsSideBySideGiveTheBitsThatEachGivesAlone) {
  const char* layers = "conv:2:3,maxpool:2,conv:5:2,layernorm,13:gelu,17:tanh";
  const Volume inputs{1, 1, 19, 1};
  const Problem problem(inputs, layers, {Head{}}, 40);
  std::vector<float> all;
  Result alone;
  for (int net = 0; net < 3; ++net) {
    const std::vector<float> own = Problem(inputs, layers, {Head{}}, 1, net).floats();
    const Result result = run(problem, own, 32);
    all.insert(all.end(), own.begin(), own.end());
    alone.losses.push_back(result.losses[0]);
    alone.gradient.insert(alone.gradient.end(), result.gradient.begin(), result.gradient.end());
  }
  const Result together = run(problem, all, 32);
  EXPECT_EQ(together.losses, alone.losses);
  EXPECT_EQ(together.gradient, alone.gradient);
}

TEST_P(Kernels, ActivationsAreAccurateFromTinyToHugeAndKeepNaN) {
  Floats values{0, 1e-20F, -1e-20F, 87, -87, 200, -200, 1e10F, -1e10F};
  for (int i = -2000; i <= 2000; ++i) values.push_back(static_cast<float>(i) * 0.0107F);
  for (const std::string_view name : kActivations.spellings) {
    const Activation f = kActivations.parse(name);
    const Floats results = activate(f, values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double exact = reference_activation(f, values[i]);
      ASSERT_NEAR(results[i], exact, 5e-7 * std::max(1.0, std::abs(exact)))
          << name << " of " << values[i];
    }
    EXPECT_TRUE(std::isnan(activate(f, {NAN})[0])) << name;
  }
}

TEST_P(Kernels, CrossEntropySurvivesHugeLogitsAndEveryLossShowsNaN) {
  for (const Head head : {Head{Loss::mse}, Head{Loss::mae}, Head{Loss::huber},
                          Head{Loss::cross_entropy}, Head{Loss::cross_entropy, 3}}) {
    Problem problem(2, "none", {head}, 20);
    for (double& weight : problem.weights) weight *= 1024;
    EXPECT_TRUE(agrees(problem, 32));
    problem.weights.back() = NAN;
    EXPECT_TRUE(std::isnan(run(problem, problem.floats(), 32).losses[0]));
  }
}

TEST_P(Kernels, LossesOfCountsShowNaN) {
  for (const Loss loss : {Loss::poisson, Loss::tweedie}) {
    Problem problem(2, "none", {Head{loss}}, 20);
    problem.weights.back() = NAN;
    EXPECT_TRUE(std::isnan(run(problem, problem.floats(), 32).losses[0]));
  }
}

TEST_P(Kernels, DropoutDropsItsShareAndKeepsTheMean) {
  constexpr Index kSide = 256;
  const auto mask = [](std::uint32_t key, std::uint32_t first_row) {
    const DropoutMask own{key, first_row};
    Floats values(kSide * kSide, 1);
    ops().dropout({1, kSide, kSide}, 0.25F, {&own, 1}, {values.data(), kSide},
                  {values.data(), kSide});
    return values;
  };
  const Floats first = mask(7, 0);
  EXPECT_NEAR(std::ranges::count(first, 0.0F), 0.25 * kSide * kSide, 500);
  EXPECT_NEAR(std::reduce(first.begin(), first.end(), 0.0) / (kSide * kSide), 1, 0.01);
  // Independent masks differ in 2 x 0.25 x 0.75 of their places.
  const Index differing = std::inner_product(first.begin(), first.end(), mask(8, 0).begin(), 0,
                                             std::plus(), std::not_equal_to());
  EXPECT_NEAR(differing, 0.375 * kSide * kSide, 600);
  EXPECT_TRUE(std::equal(first.begin() + 50, first.begin() + kSide, mask(7, 50).begin()));
}

TEST_P(Kernels, GradientUnderDropoutMatchesFiniteDifferences) {
  for (const int targets : {1, 2}) {
    const Problem problem(3, "dropout:0.2,5:tanh,4:linear,6:silu,dropout:0.4",
                          std::vector<Head>(targets), 40);
    const DropoutMask key{3};
    const Pass pass{.dropout = 0.3F, .masks = {&key, 1}};
    Vector differences;
    for (std::size_t i = 0; i < problem.weights.size(); ++i) {
      const auto loss_at = [&](float move) {
        std::vector<float> weights = problem.floats();
        weights[i] += move;
        return run(problem, weights, 16, pass).losses[0];
      };
      differences.push_back((loss_at(0.01F) - loss_at(-0.01F)) / 0.02);
    }
    const Result result = run(problem, problem.floats(), 32, pass);
    EXPECT_TRUE(near(result.gradient, differences, 2e-3));
    EXPECT_NE(result.losses, run(problem, problem.floats(), 32).losses);
  }
}

}  // namespace
}  // namespace shoal::test
