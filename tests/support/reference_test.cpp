// The oracle is held against finite differences and PyTorch before anything is held against it.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "nn/net_spec.h"
#include "support/files.h"
#include "support/step_problem.h"

namespace shoal::test {
namespace {

auto close_to(const Vector& expected, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

void expect_gradients_of_loss(Problem problem) {
  Vector gradient;
  reference_loss(problem.arch, problem.weights, problem.rows, &gradient);
  Vector differences;
  for (double& weight : problem.weights) {
    const auto loss_after = [&](double move) {
      weight += move;
      return reference_loss(problem.arch, problem.weights, problem.rows);
    };
    const double above = loss_after(1e-6);
    differences.push_back((above - loss_after(-2e-6)) / 2e-6);
    weight += 1e-6;
  }
  EXPECT_THAT(gradient, close_to(differences, 1e-7));
}

TEST(Reference, DeviancesAreHalfOfScikitLearns) {
  const auto losses = [](Head head) {
    const Architecture arch = Architecture::make(1, {}, {head});
    return Vector{reference_loss(arch, {0, 0.3}, {{{0}, {0}}}),
                  reference_loss(arch, {0, -0.4}, {{{0}, {2.5}}})};
  };
  EXPECT_THAT(losses({Loss::poisson}), close_to({1.3498588075760032, 1.4610468757210266}, 1e-12));
  EXPECT_THAT(losses({Loss::tweedie}), close_to({2.323668485456566, 1.4199199766200536}, 1e-12));
}

TEST(Reference, GradientMatchesFiniteDifferences) {
  const std::vector<Head> heads{{Loss::mse},
                                {Loss::mae},
                                {Loss::huber, 1, 0.5F},
                                {Loss::cross_entropy},
                                {Loss::cross_entropy, 4},
                                {Loss::poisson},
                                {Loss::tweedie, 1, 1, 1.2F}};
  for (const std::string_view activation : kActivations.spellings) {
    Problem problem(3, fmt::format("4:{0},3:{0}", activation), heads, 7);
    problem.add_skip();
    SCOPED_TRACE(activation);
    expect_gradients_of_loss(problem);
  }
}

TEST(Reference, LayersOnImagesMatchFiniteDifferences) {
  for (const char* net :
       {"conv:2:3x2:tanh:stride=2x1:padding=1x2:dilation=1x2,layernorm:silu,conv:2:2:elu",
        "conv:2:2:tanh:padding=same,maxpool:3:stride=1", "layernorm,maxpool:3:stride=1:padding=1",
        "layernorm,maxpool:3x2:stride=2x3:padding=1", "layernorm,avgpool:3:stride=1",
        "layernorm,avgpool:2x3:stride=2:padding=1,dropout:0.5"}) {
    SCOPED_TRACE(net);
    expect_gradients_of_loss(Problem({2, 4, 5, 2}, net, {Head{}}, 2));
  }
}

TEST(Reference, LayersOnImagesMatchPyTorch) {
  const auto cases =
      nlohmann::json::parse(read_file(source_file("tests/fixtures/torch_images.json")));
  ASSERT_FALSE(cases.empty());
  for (const auto& known : cases) {
    SCOPED_TRACE(known["net"].dump());
    const std::vector<Index> shape = known["shape"];
    const int axes = static_cast<int>(shape.size()) - 1;
    const Volume volume{shape[0], axes == 2 ? shape[1] : 1, shape.back(), axes,
                        known["channels_last"]};
    const Architecture arch =
        Architecture::make(volume, parse_net(known["net"].get<std::string>()), {Head{}});
    ASSERT_EQ(arch.weights(), known["weights"].size());
    Vector gradient;
    EXPECT_NEAR(reference_loss(arch, known["weights"], {{known["inputs"], {1}}}, &gradient),
                known["value"], 1e-8);
    EXPECT_THAT(gradient, close_to(known["gradient"], 1e-7));
  }
}

TEST(Reference, RecurrentLayersMatchPyTorch) {
  const auto cases =
      nlohmann::json::parse(read_file(source_file("tests/fixtures/torch_recurrent.json")));
  ASSERT_FALSE(cases.empty());
  for (const auto& known : cases) {
    const std::string net = known["net"];
    SCOPED_TRACE(net);
    StepProblem::Answers found;
    if (known["reach"] == "row") {
      const Architecture arch = Architecture::make({2, 1, 5, 1, true}, parse_net(net), {Head{}});
      ASSERT_EQ(arch.weights(), known["weights"].size());
      found.loss =
          reference_loss(arch, known["weights"], {{known["inputs"], {1}}}, &found.gradient);
    } else {
      StepProblem problem(known["reach"] == "series" ? Reach::series : Reach::sequence, 2, net,
                          {5});
      ASSERT_EQ(problem.arch.weights(), known["weights"].size());
      known["weights"].get_to(problem.weights);
      known["inputs"].get_to(problem.steps);
      std::ranges::fill(problem.rows, Row{{}, {1}});
      found = problem.answers();
    }
    EXPECT_NEAR(found.loss, known["value"], 1e-8);
    EXPECT_THAT(found.gradient, close_to(known["gradient"], 1e-7));
  }
}

TEST(Reference, MatchesPyTorch) {
  const auto cases =
      nlohmann::json::parse(read_file(source_file("tests/fixtures/torch_answers.json")));
  ASSERT_EQ(cases.size(), kActivations.spellings.size());
  for (const auto& known : cases) {
    SCOPED_TRACE(known["net"].dump());
    const Head head{kLosses.parse(known["loss"].get<std::string>()), known["outputs"]};
    const Architecture arch =
        Architecture::make(2, parse_net(known["net"].get<std::string>()), {head});
    const Vector weights = known["weights"];
    std::vector<Row> rows;
    for (std::size_t i = 0; i < known["inputs"].size(); ++i)
      rows.push_back({known["inputs"][i], known["targets"][i]});

    Vector gradient;
    EXPECT_NEAR(reference_loss(arch, weights, rows, &gradient), known["value"], 1e-10);
    EXPECT_THAT(gradient, close_to(known["gradient"], 1e-10));
    // An OptimizerConfig's constants are floats, which limits the agreement.
    const OptimizerConfig adam{.epochs = 5, .rate = 0.01F, .weight_decay = 0.1F};
    EXPECT_THAT(reference_training(arch, weights, rows, adam), close_to(known["adam"], 1e-7));
    const OptimizerConfig sgd{
        .optimizer = Optimizer::sgd, .epochs = 5, .rate = 0.01F, .clip = 0.5F};
    EXPECT_THAT(reference_training(arch, weights, rows, sgd), close_to(known["sgd"], 1e-6));
  }
}

}  // namespace
}  // namespace shoal::test
