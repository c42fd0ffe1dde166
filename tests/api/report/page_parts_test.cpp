#include "api/report/page_parts.h"

#include <algorithm>
#include <numeric>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace shoal::test {
namespace {

TEST(ChoosePlotted, KeepsTheWorstAndThenTheLargestOrTheBest) {
  std::vector<double> badness(12'000);
  std::iota(badness.begin(), badness.end(), 0);
  std::vector<bool> expected(badness.size(), true);
  std::fill_n(expected.begin(), 2000, false);
  Json warnings;
  EXPECT_EQ(choose_plotted(badness, badness, warnings), expected);
  std::rotate(expected.begin(), expected.begin() + 2000, expected.begin() + 3000);
  EXPECT_EQ(choose_plotted(badness, {}, warnings), expected);
  EXPECT_EQ(warnings.size(), 2U);
}

}  // namespace
}  // namespace shoal::test
