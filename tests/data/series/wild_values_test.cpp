#include "data/series/wild_values.h"

#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "base/random.h"

namespace shoal::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Of 100 values within `spread` of `level`, some of which are replaced.
std::vector<Index> wild_among(double level, double spread,
                              const std::map<Index, double>& replaced) {
  RandomStream random(1, Draw::bench);
  std::vector<double> values(100);
  for (double& value : values) value = std::round(level + spread * (2 * random.uniform() - 1));
  for (const auto& [step, value] : replaced) values[step] = value;
  return wild_steps(values);
}

TEST(WildValues, SlipsAreFoundAnywhere) {
  for (const Index step : {0, 50, 99}) {
    for (const double slip : {1e9, 2000.0, -5000.0})
      EXPECT_THAT(wild_among(100, 20, {{step, slip}, {7, NAN}}), ElementsAre(step));
  }
  EXPECT_THAT(wild_among(100, 20, {{3, 1e9}, {40, 3e6}, {41, -1e7}}), ElementsAre(3, 40, 41));
}

TEST(WildValues, MarksAreFoundHoweverOftenTheyCome) {
  for (const double mark : {-9999.0, -200.0, 999.9, 65535.0}) {
    std::map<Index, double> marks{{99, mark}};
    for (Index step = 20; step < 50; ++step) marks[step] = mark;
    EXPECT_EQ(wild_among(10, 6, marks).size(), 31) << mark;
  }
  EXPECT_THAT(wild_among(20000, 19000, {{5, -9999}, {60, 1e12}}), ElementsAre(5, 60));
}

TEST(WildValues, WhatMayBeMeantStays) {
  EXPECT_THAT(wild_among(100, 20, {{50, 500}}), IsEmpty()) << "a promotion";
  EXPECT_THAT(wild_among(100, 20, {{10, 1500}, {62, 1600}}), IsEmpty()) << "a peak, twice";
  EXPECT_THAT(wild_among(100, 20, {{98, 1e5}, {99, 1.1e5}}), IsEmpty()) << "a new level";
  EXPECT_THAT(wild_among(5, 5, {{5, -900}, {35, -900}, {66, -900}, {96, -900}}), IsEmpty())
      << "the rent";
  EXPECT_THAT(wild_among(0, 0, {{5, 1}, {30, 2}, {70, 60}}), IsEmpty()) << "a large order";
  EXPECT_THAT(wild_among(0, 0, {{5, 99}, {30, 99}, {41, 99}}), IsEmpty()) << "a price";
  EXPECT_THAT(wild_among(1000, 5, {{5, 0}, {30, 0}, {41, 0}}), IsEmpty()) << "closed days";
}

}  // namespace
}  // namespace shoal::test
