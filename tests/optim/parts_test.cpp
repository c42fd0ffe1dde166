#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "optim/noise.h"
#include "optim/ranks.h"

namespace shoal::test {
namespace {

double mean_product(std::span<const float> values, int power, std::size_t lag = 0) {
  double sum = 0;
  for (std::size_t i = lag; i < values.size(); ++i)
    sum += values[i - lag] * std::pow(values[i], power - 1);
  return sum / static_cast<double>(values.size() - lag);
}

TEST(Noise, HasTheMomentsOfItsDistributionAndNoEchoes) {
  std::vector<float> values(100'001);
  Noise(1, 2, 3).normal(values);
  EXPECT_NEAR(mean_product(values, 1), 0, 0.015);
  EXPECT_NEAR(mean_product(values, 2), 1, 0.02);
  EXPECT_NEAR(mean_product(values, 4), 3, 0.15);
  for (const int lag : {1, 4, 128, 256}) EXPECT_NEAR(mean_product(values, 2, lag), 0, 0.015) << lag;

  Noise(1, 2, 3).uniform(values);
  EXPECT_NEAR(mean_product(values, 1), 0.5, 0.005);
  EXPECT_NEAR(mean_product(values, 2), 1.0 / 3, 0.005);
  EXPECT_GT(std::ranges::min(values), 0);
  EXPECT_LT(std::ranges::max(values), 1);
}

TEST(Ranks, TiesShareTheirValueAndInvalidLossesComeLast) {
  const std::vector<double> losses{2, std::nan(""), 1, 2, -kInvalidLoss, 3};
  EXPECT_THAT(rank_values(losses, std::vector<float>{50, 40, 30, 20, 10, 0}),
              testing::ElementsAre(35, 5, 50, 35, 5, 20));
}

}  // namespace
}  // namespace shoal::test
