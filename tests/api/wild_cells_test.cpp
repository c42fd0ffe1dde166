#include "data/table/wild_cells.h"

#include "shoal/stream.h"
#include "support/blend_jobs.h"

namespace shoal::test {
namespace {

using WildCells = BlendJobs;
using testing::Not;

TEST(WithoutWild, KeepsHonestTailsAndDropsWhatLiesFarBeyond) {
  const auto kept = [](std::vector<double> values) {
    std::ranges::sort(values);
    return std::ssize(without_wild(values, 10));
  };
  for (int seed = 0; seed < 30; ++seed) {
    RandomStream random(seed, Draw::synthetic);
    std::vector<double> values(1000);
    for (double& value : values) value = std::pow(random.uniform(), -1 / 1.5);
    EXPECT_EQ(kept(values), 1000) << "a power law";
    for (double& value : values)
      value = seed % 2 == 0 ? random.normal() : -std::log(random.uniform());
    EXPECT_EQ(kept(values), 1000);
    values.insert(values.end(), {1e6, 300, -500});
    EXPECT_EQ(kept(values), 1000);
  }
  // Few claims among zeros are all that there is to learn.
  std::vector<double> claims(2000);
  claims.insert(claims.end(), {2, 30, 500, 700, 900, 1500, 2000, 2500, 4000, 7000});
  EXPECT_EQ(kept(claims), 2010);
}

TEST_F(WildCells, AMarkForNoValueGoesAndALimitStays) {
  const auto trained = [&](int count, const std::function<double(int)>& target) {
    return blend_on(plane(100) + make_rows(
                                     count,
                                     [&](int i, double a, double b) {
                                       return fmt::format("{},{},{}", a, b, target(i));
                                     },
                                     3),
                    {{"epochs", "1"}})
        .report;
  };
  EXPECT_EQ(json_of(trained(30, [](int) { return -9999; }))["rows"], 100);
  EXPECT_EQ(json_of(trained(3, [](int i) { return 9000 + 700 * i; }))["rows"], 100);
  const Report limit = trained(3, [](int) { return 5000; });
  EXPECT_EQ(json_of(limit)["rows"], 103);
  EXPECT_THAT(limit.warnings(), IsEmpty());
  const Report many = trained(8, [](int i) { return 9000 + 700 * i; });
  EXPECT_EQ(json_of(many)["rows"], 108);
  EXPECT_THAT(many.warnings(), Contains(HasSubstr("8 targets are far beyond the rest")));
}

TEST_F(WildCells, LargeValuesOnTheLineOfTheRestStayOnIt) {
  const Training training = blend_on(plane(200) + "30,0,1000\n40,0,1300\n50,1,1610\n");
  EXPECT_THAT(training.report.warnings(), IsEmpty());
  EXPECT_NEAR(values_on(training.model, "a,b\n20,0\n")[0], 700, 15);
}

TEST_F(WildCells, AreNamedAndLeaveTheModelAsGoodAsTheCleanFiles) {
  for (const Options& options : {Options(), Options{{"net", "16"}, {"epochs", "60"}}}) {
    const Training training = blend_on(plane(200) + "1e6,0,100\n0,0,1e9\n", options);
    EXPECT_LT(score_on(training.model, plane(200, 2)),
              1.5 * score_on(blend_on(plane(200), options).model, plane(200, 2)));
    EXPECT_THAT(training.report.warnings(), Contains(HasSubstr("in 'y' at line 203")));
    EXPECT_THAT(training.report.warnings(), Contains(HasSubstr("in 'a' at line 202")));
  }
  EXPECT_THAT(blend_on(plane(200)).report.warnings(), IsEmpty());
}

TEST_F(WildCells, StayIfTheUserSaysSoOrAFeatureExplainsThem) {
  const Training kept =
      blend_on(plane(100) + "0,0,1e9\n", {{"keep-wild", "true"}, {"epochs", "2"}});
  EXPECT_EQ(json_of(kept.report)["rows"], 101);
  EXPECT_THAT(kept.report.warnings(), Not(Contains(HasSubstr("far beyond"))));

  const Training plans = blend_on("plan,a,y\n" + make_rows(400, [](int i, double a, double b) {
                                    return i % 100 == 0 ? fmt::format("firm,{},{}", a, 5000 + b)
                                                        : fmt::format("home,{},{}", a, 10 + a + b);
                                  }));
  EXPECT_THAT(plans.report.warnings(), IsEmpty());
  EXPECT_NEAR(values_on(plans.model, "plan,a\nfirm,0\n")[0], 5000, 500);
}

TEST_F(WildCells, ALineGoesOnBeyondItsRangeButNotWithoutEnd) {
  for (const Options& options :
       {Options(), Options{{"net", "none"}, {"epochs", "300"}, {"lr", "0.05"}}}) {
    const Model model = blend_on(plane(200), options).model;
    const Prediction prediction = predict_on(model, "a,b\n1.4,0\n1e6,0\n");
    const std::vector<double> values = prediction.table.numbers("prediction");
    EXPECT_NEAR(values[0], 142, 4);
    EXPECT_NEAR(values[1], 190, 30);
    EXPECT_THAT(prediction.report.warnings(), ElementsAre(HasSubstr("in 'a' at line 3")));
    Stream stream(model);
    EXPECT_NEAR(stream.step({1e6, 0.0})[0], values[1], 1e-4);
    EXPECT_THAT(stream.warnings(), ElementsAre(HasSubstr("far beyond")));
  }
}

}  // namespace
}  // namespace shoal::test
