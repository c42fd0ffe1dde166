#include "model/core/shapley.h"

#include <algorithm>
#include <set>

#include <gtest/gtest.h>

#include "base/random.h"

namespace shoal::test {
namespace {

/// Of a sum of products, the Shapley values give each product's factors equal shares of it.
TEST(ShapleyParts, AreExactForPairsAndForThreeInputsAndAlwaysAddUp) {
  RandomStream random(1, Draw::bench);
  for (const auto& [inputs, factors] : {std::pair{1, 1}, {2, 2}, {3, 3}, {9, 2}, {50, 2}, {9, 4}}) {
    std::vector<std::pair<std::set<Index>, double>> products(20);
    std::vector<double> expected(inputs);
    double whole = 7;
    for (auto& [own, value] : products) {
      for (int i = 0; i < factors; ++i) own.insert(random.bits() % inputs);
      whole += value = random.normal();
      for (const Index input : own) expected[input] += value / static_cast<double>(own.size());
    }
    const auto parts = shapley_parts(inputs, 40, [&](const std::vector<bool>& present) {
      double sum = 7;
      for (const auto& [own, value] : products)
        sum += std::ranges::all_of(own, [&](Index input) { return present[input]; }) ? value : 0;
      return std::vector{sum};
    });
    EXPECT_EQ(parts[0][0], 7);
    for (const std::vector<double>& part : parts) whole -= part[0];
    EXPECT_NEAR(whole, 0, 1e-12);
    for (int i = 0; i < inputs && factors < 4; ++i)
      EXPECT_NEAR(parts[1 + i][0], expected[i], 1e-12);
  }
}

}  // namespace
}  // namespace shoal::test
