#include "optim/descent.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <gmock/gmock.h>

#include "base/random.h"
#include "optim/cholesky.h"
#include "optim/line_search.h"
#include "support/property.h"

namespace shoal::test {
namespace {

using Numbers = std::vector<double>;

/// A sum of squares, rounded to float32 as a device's is. Its derivatives are finite differences.
class Squares final : public Objective {
 public:
  explicit Squares(std::function<Numbers(const Numbers&)> errors) : errors_(std::move(errors)) {}

  double loss(std::span<const float> weights) override {
    ++calls;
    const Numbers errors = errors_({weights.begin(), weights.end()});
    return static_cast<float>(dot(errors, errors));
  }
  double gradient(std::span<const float> weights, std::span<float> gradient) override {
    for (std::size_t i = 0; i < weights.size(); ++i) {
      gradient[i] = static_cast<float>(
          2 * dot(derivatives(weights, i), errors_({weights.begin(), weights.end()})));
    }
    return loss(weights);
  }
  void curvature(std::span<const float> weights, std::span<double> matrix) override {
    std::ranges::fill(matrix, std::nan(""));
    for (std::size_t i = 0; i < weights.size(); ++i) {
      for (std::size_t k = 0; k <= i; ++k) {
        matrix[i * weights.size() + k] =
            static_cast<float>(2 * dot(derivatives(weights, i), derivatives(weights, k))) -
            (i == k ? sag : 0);
      }
    }
  }

  double sag = 0;  ///< Taken off the curvature's diagonal.
  int calls = 0;

 private:
  [[nodiscard]] Numbers derivatives(std::span<const float> weights, std::size_t i) const {
    Numbers at(weights.begin(), weights.end());
    const double step = 1e-6 * (1 + std::abs(at[i]));
    at[i] += step;
    Numbers result = errors_(at);
    at[i] -= 2 * step;
    const Numbers below = errors_(at);
    for (std::size_t k = 0; k < below.size(); ++k) result[k] = (result[k] - below[k]) / (2 * step);
    return result;
  }

  std::function<Numbers(const Numbers&)> errors_;
};

Numbers banana(const Numbers& x) {
  return {10 * (x[1] - x[0] * x[0]), 1 - x[0]};
}

class EveryDescent : public testing::TestWithParam<Optimizer> {
 protected:
  /// Steps until it gives up, and checks the contract on the way.
  std::vector<float> descend(Squares& objective, const std::vector<float>& start) {
    const auto descent = make_descent({.optimizer = GetParam()}, objective, start);
    for (steps = 0; steps < 500; ++steps) {
      std::vector<float> before(descent->weights().begin(), descent->weights().end());
      const double loss = descent->loss();
      if (!descent->step()) {
        EXPECT_TRUE(std::ranges::equal(descent->weights(), before));
        return before;
      }
      EXPECT_LT(descent->loss(), loss);
      EXPECT_EQ(descent->loss(), Squares(objective).loss(descent->weights()));
    }
    ADD_FAILURE() << "it never gave up";
    return start;
  }

  static auto is_near(const std::vector<float>& expected, float tolerance = 1e-3F) {
    return testing::Pointwise(testing::FloatNear(tolerance), expected);
  }

  int steps = 0;
};

INSTANTIATE_TEST_SUITE_P(Solve, EveryDescent, testing::Values(Optimizer::lbfgs, Optimizer::lm),
                         [](const auto& info) { return std::string(kOptimizers[info.param]); });

TEST_P(EveryDescent, FollowsRosenbrocksValley) {
  Squares objective(banana);
  EXPECT_THAT(descend(objective, {-1.2F, 1}), is_near({1, 1}, 1e-5F));
  EXPECT_LT(steps, 50);
  EXPECT_LT(objective.calls, 120);
}

TEST_P(EveryDescent, FitsALineAtAnyScaleAndLeavesAWeightWithNoGradient) {
  for (const double scale : {1e-8, 1.0, 1e8}) {
    // The line through (1, 6), (2, 5), (3, 7) and (4, 10) is 3.5 + 1.4 x.
    Squares objective([=](const Numbers& w) {
      const auto error = [&](double x, double y) { return scale * (w[0] + w[2] * x - y); };
      return Numbers{error(1, 6), error(2, 5), error(3, 7), error(4, 10)};
    });
    const std::vector<float> found = descend(objective, {0, 7, 0});
    EXPECT_THAT(found, is_near({3.5F, 7, 1.4F})) << scale;
    EXPECT_EQ(found[1], 7);
    EXPECT_LT(steps, 15);
  }
}

TEST_P(EveryDescent, BacksAwayFromLossesThatAreNotFinite) {
  // The first full step lands below 0.
  Squares objective([](const Numbers& w) { return Numbers{std::log(w[0] / 0.01)}; });
  EXPECT_THAT(descend(objective, {0.5F}), is_near({0.01F}, 1e-6F));
  EXPECT_THAT(descend(objective, {-1}), is_near({-1}, 0));
}

TEST_P(EveryDescent, CopesWithACurvatureThatIsSingularOrIndefinite) {
  Squares objective([](const Numbers& w) { return Numbers{w[0] + w[1] - 2}; });
  for (const double sag : {0.0, 0.1}) {
    objective.sag = sag;
    EXPECT_THAT(descend(objective, {5, 5}), is_near({1, 1})) << sag;
  }
}

TEST_P(EveryDescent, StaysAtAMinimum) {
  Squares objective([](const Numbers& w) { return Numbers{w[0], 1}; });
  EXPECT_THAT(descend(objective, {0}), is_near({0}, 0));
  EXPECT_EQ(objective.calls, 1);
}

TEST(LineSearch, MeetsTheStrongWolfeConditionsFromAnyFirstLength) {
  for_all([](std::uint64_t seed) {
    RandomStream random(seed, Draw::bench);
    Squares objective(banana);
    const Iterate from(objective, {static_cast<float>(random.normal()), -1});
    const double length = -std::pow(10, -6 + 9 * random.uniform());
    const Numbers way{length * from.gradient[0], length * from.gradient[1]};
    const Iterate to = search_line(objective, from, way).value();
    RC_ASSERT(to.loss < from.loss);
    RC_ASSERT(std::abs(dot(to.gradient, way)) <= 0.9 * std::abs(dot(from.gradient, way)));
  });
}

TEST(Cholesky, SolvesASystemOfManyBlocks) {
  // min(i, k) + 1 is L L^T for a lower triangle of ones.
  constexpr Index kSize = 70;
  Numbers matrix(kSize * kSize, std::nan(""));
  Numbers last_column;
  for (Index i = 0; i < kSize; ++i) {
    for (Index k = 0; k <= i; ++k) matrix[i * kSize + k] = static_cast<double>(k + 1);
    last_column.push_back(static_cast<double>(i + 1));
  }
  Numbers indefinite = matrix;
  indefinite.back() -= 2;
  EXPECT_FALSE(factorise(indefinite, kSize));
  ASSERT_TRUE(factorise(matrix, kSize));
  solve_factorised(matrix, last_column);
  EXPECT_EQ(last_column.back(), 1);
  EXPECT_EQ(dot(last_column, last_column), 1);
}

}  // namespace
}  // namespace shoal::test
