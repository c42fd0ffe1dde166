#include <gmock/gmock.h>

#include "plan/net_spec.h"
#include "plan/outcome.h"
#include "plan/recipe.h"

namespace shoal::test {
namespace {

TEST(NetSpec, ReadsAndWritesLayers) {
  const Plan plan = Plan::make(24, parse_net("32:tanh, 32"), {Head{}});
  EXPECT_EQ(format_net(plan), "32:tanh,32:relu");
  EXPECT_EQ(format_shape(plan), "24-32-32-1");
  EXPECT_EQ(plan.weights(), 1889);
  EXPECT_EQ(plan.training_work(), 2 * 24 * 32 + 3 * 32 * 32 + 3 * 32);
  EXPECT_TRUE(parse_net("none").empty());
}

TEST(NetSpec, RefusesWhatItCannotRead) {
  for (const char* text :
       {"", "0", "-3", "8,", "8x", "8:", "8:tan", "8:relu:relu", "1.5", "99999999999", "none,8"}) {
    EXPECT_THROW(parse_net(text), UsageError) << text;
  }
  EXPECT_THROW(Plan::make(1, parse_net("2000000000,2000000000"), {Head{}}), Error);
}

TEST(Schedule, WarmsUpAndThenFalls) {
  Recipe recipe{.rate = 1, .warmup = 0.125F};
  EXPECT_DOUBLE_EQ(recipe.rate_at(0, 80), 0.1);
  EXPECT_DOUBLE_EQ(recipe.rate_at(9, 80), 1);
  EXPECT_DOUBLE_EQ(recipe.rate_at(45, 80), 0.5);
  EXPECT_NEAR(recipe.rate_at(79, 80), 1.0 / 70, 1e-12);
  EXPECT_DOUBLE_EQ(recipe.rate_at(0, 1), 1);
  recipe.schedule = Schedule::cosine;
  EXPECT_NEAR(recipe.rate_at(24, 80), 0.9045085, 1e-7);
  recipe.schedule = Schedule::constant;
  EXPECT_DOUBLE_EQ(recipe.rate_at(79, 80), 1);
}

TEST(Curve, StaysSmallAndKeepsEachPointAtItsEpoch) {
  Curve curve;
  for (int epoch = 1; epoch <= 1000; ++epoch) curve.add(epoch, epoch, -epoch);
  EXPECT_EQ(curve.points(), 31);
  for (Index i = 0; i < curve.points(); ++i) {
    EXPECT_EQ(curve.losses[2 * i], (i + 1) * curve.stride);
    EXPECT_EQ(curve.losses[2 * i + 1], -(i + 1) * curve.stride);
  }
}

}  // namespace
}  // namespace shoal::test
