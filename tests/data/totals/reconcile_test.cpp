#include "data/totals/reconcile.h"

#include <numeric>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/random.h"
#include "data/totals/target_sums.h"

namespace shoal {
namespace {

using testing::ElementsAre;

double uniform_at(int seed, Index place, int word) {
  return random_bits(seed, Draw::bench, place)[word] * 0x1p-32;
}

/// Up to 24 series under a ragged tree of three levels.
Hierarchy random_tree(int seed) {
  std::vector<std::string> ids{"0,0,0"};
  for (int i = 1; i < 24; ++i) {
    if (uniform_at(seed, i, 0) < 0.5) ids.push_back(fmt::format("{},{},{}", i / 8, i / 2 % 4, i));
  }
  return {ids, 3};
}

std::vector<BaseForecast> random_forecasts(const Hierarchy& tree, int seed) {
  std::vector<BaseForecast> base;
  for (Index node = 0; node < tree.size(); ++node) {
    const bool has_none = node >= tree.series() && uniform_at(seed, node, 3) < 0.2;
    base.push_back(
        {10 * uniform_at(seed, node, 1), has_none ? HUGE_VAL : 0.01 + uniform_at(seed, node, 2)});
  }
  return base;
}

TEST(Hierarchy, TotalsSumFromTheLastColumnToTheFirst) {
  const Hierarchy tree({"s,2", "\"n,e\",1", "s,1"}, 2);
  std::vector<std::string_view> ids;
  for (Index node = 0; node < tree.size(); ++node) ids.push_back(tree.id(node));
  EXPECT_THAT(ids, ElementsAre("\"n,e\",1", "s,1", "s,2", "\"n,e\",*", "s,*", "*,*"));
  EXPECT_EQ(tree.part_count(4), 2);
  EXPECT_EQ(summed_columns("s,*", 2), 1);
  EXPECT_EQ(summed_columns("s,4*", 2), 0);
  EXPECT_EQ(summed_columns("a,*", 1), 0);
}

// The weighted squares are convex in the series' means, so they are least where no slope is left.
TEST(Reconcile, SolvesTheNormalEquations) {
  for (int seed = 0; seed < 40; ++seed) {
    const Hierarchy tree = random_tree(seed);
    const std::vector<BaseForecast> base = random_forecasts(tree, seed);
    const std::vector<double> means = reconcile(tree, base);
    for (Index series = 0; series < tree.series(); ++series) {
      double slope = 0;
      for (Index node = series; node != Hierarchy::kNoParent; node = tree.parent(node))
        slope += (means[node] - base[node].mean) / base[node].variance;
      EXPECT_NEAR(slope, 0, 1e-9);
    }
  }
}

TEST(Reconcile, MeansKeepTheirLimitsAndStillAddUp) {
  for (int seed = 0; seed < 40; ++seed) {
    const Hierarchy tree = random_tree(seed);
    std::vector<BaseForecast> base = random_forecasts(tree, seed);
    for (Index node = 0; node < tree.series(); ++node) base[node].low = 0;
    base.front().variance = 0;
    const std::vector<double> means = reconcile(tree, base);
    std::vector<double> sums(means.size());
    for (Index node = 0; node + 1 < tree.size(); ++node) sums[tree.parent(node)] += means[node];
    for (Index node = tree.series(); node < tree.size(); ++node)
      EXPECT_NEAR(means[node], sums[node], 1e-12);
    EXPECT_GE(std::ranges::min(means), 0);
    EXPECT_EQ(means.front(), base.front().mean);
  }
}

TEST(Reconcile, WhatASeriesCannotGiveTheOthersDo) {
  EXPECT_THAT(reconcile(Hierarchy({"a", "b"}, 1), {{1, 1, 0}, {9, 1, 0}, {4, 0}}),
              ElementsAre(0, 4, 4));
}

/// Of a part with a row at each step, and of `other`, whose rows are at `steps`.
std::vector<double> sums_with(const std::vector<double>& full, const std::vector<Index>& steps,
                              const std::vector<double>& other, bool absent_is_zero = false) {
  const Index end = std::ssize(full);
  std::vector<Index> all(end);
  std::iota(all.begin(), all.end(), 0);
  TargetSums sums(0, end, absent_is_zero);
  sums.add(all, full, end);
  sums.add(steps, other, end);
  std::vector<double> found;
  found.reserve(all.size());
  for (const Index step : all) found.push_back(std::isnan(sums.at(step)) ? -1 : sums.at(step));
  return found;
}

TEST(TargetSums, AHoleMovesAsTheOtherPartsDo) {
  EXPECT_THAT(sums_with({10, 20, 10}, {0, 2}, {1, 1}), ElementsAre(11, 22, 11));
  EXPECT_THAT(sums_with({10, 20, 10}, {0, 1, 2}, {1, NAN, 1}), ElementsAre(11, 22, 11));
  EXPECT_THAT(sums_with({-10, 20, 10}, {0, 2}, {1, 1}), ElementsAre(-9, 21, 11));
  EXPECT_THAT(sums_with({10, 20, 10}, {0, 2}, {1, 1}, true), ElementsAre(11, 20, 11));
}

TEST(TargetSums, ATotalIsUnknownWhereMostOfItIs) {
  EXPECT_THAT(sums_with({1, 1, 1}, {0, 2}, {5, 5}), ElementsAre(6, -1, 6));
}

TEST(TargetSums, APartCountsFromItsFirstValueUntilItStops) {
  EXPECT_THAT(sums_with({8, 8, 8, 8, 8}, {1}, {2}), ElementsAre(8, 10, 10, 10, 10));
  EXPECT_THAT(sums_with({8, 8, 8, 8, 8, 8}, {1}, {2}), ElementsAre(8, 10, 8, 8, 8, 8));
}

}  // namespace
}  // namespace shoal
