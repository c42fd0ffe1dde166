#include "base/statistics.h"

#include <algorithm>
#include <bit>
#include <vector>

#include <gtest/gtest.h>

#include "base/random.h"

namespace shoal::test {
namespace {

TEST(Median, IsRightForEveryPatternOfZerosAndOnes) {
  for (unsigned count = 1; count <= 16; ++count) {
    std::vector<double> values(count);
    for (unsigned bits = 0; bits < 1U << count; ++bits) {
      for (unsigned i = 0; i < count; ++i) values[i] = bits >> i & 1;
      const unsigned twice = 2 * std::popcount(bits);
      ASSERT_EQ(median_of(values), twice == count ? 0.5 : twice > count) << count << ' ' << bits;
    }
  }
}

TEST(Median, IsTheMiddleOfTheSortedValues) {
  RandomStream random(1, Draw::synthetic);
  for (int count = 1; count <= 300; ++count) {
    std::vector<double> values(count);
    for (double& value : values) value = random.normal();
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    EXPECT_EQ(median_of(values), (sorted[(count - 1) / 2] + sorted[count / 2]) / 2) << count;
  }
}

}  // namespace
}  // namespace shoal::test
