#include <cmath>

#include <gmock/gmock.h>

#include "backend/cpu/cpu_device.h"
#include "model/members/encog/encog_layers.h"
#include "nn/mixture.h"
#include "support/encog.h"
#include "support/every_target.h"
#include "support/problem.h"

namespace shoal::test {
namespace {

class Derivatives : public EveryTarget {
 protected:
  static double loss_of(const Problem& problem, std::span<const float> weights) {
    ThreadPool pool(2);
    return CpuDevice(pool).evaluate(problem.arch, weights, problem.source(), {}).front();
  }

  static std::vector<double> curvature_of(const Problem& problem, int threads) {
    ThreadPool pool(threads);
    std::vector<double> matrix(problem.weights.size() * problem.weights.size());
    CpuDevice(pool).curvature(problem.arch, problem.floats(), problem.source(), matrix);
    return matrix;
  }
};
SHOAL_ON_EVERY_TARGET(Derivatives);

TEST_P(Derivatives, TheGradientAgreesWithTheReferenceAndSparesHeldWeights) {
  Problem problem(9, "21:tanh,5:silu", {Head{}, Head{Loss::cross_entropy, 3}}, 3000);
  problem.arch.held = {0, 17, problem.arch.weights() - 1};
  Vector expected;
  const double loss = reference_loss(problem.arch, problem.weights, problem.rows, &expected);
  for (const Index weight : problem.arch.held) expected[weight] = 0;
  ThreadPool pool(3);
  std::vector<float> gradient(expected.size(), NAN);
  EXPECT_NEAR(CpuDevice(pool).gradient(problem.arch, problem.floats(), problem.source(), gradient),
              loss, 1e-5);
  EXPECT_TRUE(near(gradient, expected, 2e-5));
}

TEST_P(Derivatives, AMixtureAgreesWithFiniteDifferences) {
  const Problem problem = Problem::mixture(301);
  Vector expected;
  const double loss = reference_loss(problem.arch, problem.weights, problem.rows, &expected);
  ThreadPool pool(2);
  std::vector<float> gradient(expected.size(), NAN);
  EXPECT_NEAR(CpuDevice(pool).gradient(problem.arch, problem.floats(), problem.source(), gradient),
              loss, 1e-5);
  EXPECT_TRUE(near(gradient, expected, 2e-5));

  std::vector<float> answers(mixture::kAnswers * problem.rows.size());
  const Problem framed = problem.with_all_targets();
  CpuDevice(pool).evaluate(framed.arch, framed.floats(), framed.source(), answers);
  EXPECT_TRUE(near(answers, framed.answers(), 1e-6));
}

TEST_P(Derivatives, TheCurvatureSumsTheSquaresOfFiniteDifferences) {
  for (const auto& [net, targets, rows] :
       {std::tuple{"none", 1, 3}, {"9:tanh", 1, 140}, {"5:gelu,4:tanh", 2, 37}}) {
    Problem problem(3, net, std::vector<Head>(targets), rows);
    if (targets > 1) problem.add_skip();
    problem.arch.held = {2};
    const std::size_t count = problem.weights.size();
    Vector expected(count * count);
    for (const Row& row : problem.rows) {
      std::vector<Vector> gradients(count, Vector(targets));
      for (std::size_t w = 0; w < count; ++w) {
        for (const double step : {1e-5, -1e-5}) {
          Vector moved = problem.weights;
          moved[w] += step;
          const Vector outputs = reference_outputs(problem.arch, moved, row.inputs);
          for (int t = 0; t < targets; ++t)
            gradients[w][t] += w == 2 || std::isnan(row.targets[t]) ? 0 : outputs[t] / (2 * step);
        }
      }
      for (std::size_t i = 0; i < expected.size() * targets; ++i) {
        expected[i / targets] += 2 * row.weight / (rows * targets) *
                                 gradients[i / targets / count][i % targets] *
                                 gradients[i / targets % count][i % targets];
      }
    }
    const std::vector<double> matrix = curvature_of(problem, 2);
    std::vector<float> whole(matrix.size());
    for (std::size_t i = 0; i < whole.size(); ++i)
      whole[i] = static_cast<float>(matrix[std::max(i, i % count * count + i / count)]);
    EXPECT_TRUE(near(whole, expected, 1e-5)) << net;
  }
}

TEST_P(Derivatives, TheCurvatureHasTheSameBitsOnAnyThreads) {
  const Problem problem(6, "11:tanh", {Head{}}, 2000);
  EXPECT_EQ(curvature_of(problem, 1), curvature_of(problem, 3));
}

TEST_P(Derivatives, EachImportedActivationHasItsTrueDerivative) {
  using enum EgActivation;
  const std::vector<std::pair<EgActivation, Vector>> all{{sigmoid, {}},
                                                         {relu, {0.25, 0}},
                                                         {elliott, {1.5}},
                                                         {elliott_symmetric, {0.7}},
                                                         {log, {}},
                                                         {sin, {}},
                                                         {gaussian, {}},
                                                         {softmax, {}},
                                                         {steepened_sigmoid, {}},
                                                         {bipolar_steepened_sigmoid, {}},
                                                         {clipped_linear, {}},
                                                         {ramp, {1, -0.5, 2, -1.75}}};
  for (const auto& [activation, parameters] : all) {
    for (const Index outputs : {1, 3}) {
      // With no biases, Encog's weights lie as ours do.
      Problem problem(3, "4", std::vector<Head>(outputs), 21);
      EgNetwork network{.layers = {{.units = 3}}};
      for (const LayerConfig& layer : problem.arch.layers) {
        const auto first = problem.weights.begin();
        network.layers.push_back({.units = layer.outputs,
                                  .activation = activation,
                                  .parameters = parameters,
                                  .weights = {first + layer.offset, first + layer.bias_offset()}});
        std::fill(first + layer.bias_offset(), first + layer.end(), 0);
      }
      problem.arch = encog_architecture(network);
      const auto loss = [&] {
        double sum = 0;
        for (const Row& row : problem.rows) {
          const Vector y = eg_outputs(network, row.inputs);
          for (Index t = 0; t < outputs; ++t)
            sum += std::isnan(row.targets[t]) ? 0 : row.weight * std::pow(y[t] - row.targets[t], 2);
        }
        return sum / static_cast<double>(21 * outputs);
      };
      Vector expected;
      for (EgLayer& layer : std::span(network.layers).subspan(1)) {
        for (double& weight : layer.weights) {
          const double before = loss();
          weight += 1e-8;
          expected.push_back((loss() - before) / 1e-8);
        }
        expected.resize(expected.size() + layer.units);
      }
      ThreadPool pool(1);
      std::vector<float> gradient(expected.size());
      EXPECT_NEAR(
          CpuDevice(pool).gradient(problem.arch, problem.floats(), problem.source(), gradient),
          loss(), 1e-5);
      EXPECT_TRUE(near(gradient, expected, 2e-4)) << kEgActivations[activation] << outputs;
    }
  }
}

TEST_P(Derivatives, LossesWithNoneAgreeWithTheirDefinitions) {
  for (const Index classes : {1, 4}) {
    const Problem problem(5, "6:tanh", {Head{Loss::error_rate, classes}}, 300);
    double wrong = 0;
    for (const Row& row : problem.rows) {
      const Vector y = reference_outputs(problem.arch, problem.weights, row.inputs);
      const Index chosen = classes == 1 ? Index{y[0] > 0} : std::ranges::max_element(y) - y.begin();
      if (!std::isnan(row.targets[0]) && static_cast<double>(chosen) != row.targets[0])
        wrong += row.weight;
    }
    std::vector<float> weights = problem.floats();
    EXPECT_NEAR(loss_of(problem, weights), wrong / 300, 1e-6);
    weights.back() = NAN;
    EXPECT_TRUE(std::isnan(loss_of(problem, weights)));
  }

  const Problem problem(5, "60:tanh", {Head{Loss::sharpe}, Head{Loss::sharpe}}, 4000);
  double expected = 0;
  for (int t = 0; t < 2; ++t) {
    std::array<double, 3> sums{};
    for (const Row& row : problem.rows) {
      const double gain =
          reference_outputs(problem.arch, problem.weights, row.inputs)[t] * row.targets[t];
      for (int power = 0; power < 3 && !std::isnan(gain); ++power)
        sums[power] += row.weight * std::pow(gain, power);
    }
    expected -= sums[1] / std::sqrt(sums[0] * sums[2] - sums[1] * sums[1]) / 2;
  }
  EXPECT_NEAR(loss_of(problem, problem.floats()), expected, 1e-6);
  EXPECT_EQ(loss_of(problem, std::vector<float>(problem.weights.size())), 0);
}

TEST_P(Derivatives, ManyNetsGiveWhatEachGivesAloneOnSharedRowsOrItsOwn) {
  constexpr Index kNets = 70;
  const Problem problem(4, "9:tanh", {Head{}}, 3 * kNets);
  const TableRows source = problem.source();
  std::vector<float> weights;
  for (Index net = 0; net < kNets; ++net) {
    for (const float weight : Problem(4, "9:tanh", {Head{}}, 1, net).floats())
      weights.push_back(weight);
  }
  ThreadPool pool(2);
  CpuDevice device(pool);
  for (const Index stride : {0, 3}) {
    RowRange rows(source, 0, 3);
    rows.net_stride = stride;
    std::vector<float> outputs(3 * kNets);
    const auto losses = device.evaluate(problem.arch, weights, rows, outputs);
    for (Index net = 0; net < kNets; ++net) {
      std::vector<float> alone(3);
      const auto own =
          std::span(weights).subspan(net * problem.arch.weights(), problem.arch.weights());
      EXPECT_EQ(losses[net], device.evaluate(problem.arch, own,
                                             {source, net * stride, net * stride + 3}, alone)[0]);
      EXPECT_TRUE(std::ranges::equal(alone, std::span(outputs).subspan(3 * net, 3)));
    }
  }
}

}  // namespace
}  // namespace shoal::test
