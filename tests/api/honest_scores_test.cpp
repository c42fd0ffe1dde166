#include "support/blend_jobs.h"

namespace shoal::test {
namespace {

using HonestScores = BlendJobs;

TEST_F(HonestScores, CopiesOfARowAreHeldOutTogether) {
  RandomStream coin(1, Draw::synthetic);
  const std::string once = make_rows(80, [&](int, double a, double b) {
    return fmt::format("{},{},{}", a, b, coin.uniform() < 0.5 ? "yes" : "no");
  });
  const std::string csv = "a,b,y\n" + once + once + once + once + once;
  EXPECT_GT(reported(blend_on(csv), "log_loss"), 0.62);
  EXPECT_GT(
      reported(
          blend_on(csv, {{"net", "64"}, {"validate", "0.4"}, {"lr", "0.05"}, {"epochs", "60"}}),
          "log_loss"),
      0.62);
}

TEST_F(HonestScores, CopiesAreFoundAmongAFewCategories) {
  RandomStream random(2, Draw::synthetic);
  const std::string once = make_rows(100, [&](int, double, double) {
    const std::uint32_t bits = random.bits();
    return fmt::format("p{},q{},r{},{}", bits % 11, bits / 11 % 11, bits / 121 % 11,
                       random.uniform() < 0.5 ? "yes" : "no");
  });
  EXPECT_GT(reported(blend_on("p,q,r,y\n" + once + once + once + once), "log_loss"), 0.6);
}

TEST_F(HonestScores, AListWhoseKeysRecurIsLearned) {
  const Training training =
      blend_on("product,code,y\n" + make_rows(400,
                                              [](int i, double, double) {
                                                return fmt::format("p{0},c{0},{1}", i % 40,
                                                                   i % 40 * (i % 40) % 17);
                                              }),
               {{"task", "regression"}});
  EXPECT_LT(reported(training), 0.5);
}

TEST_F(HonestScores, AFleetOfCoinFlipsClaimsNoWin) {
  RandomStream coin(3, Draw::synthetic);
  const Training training =
      blend_on("id,a,b,y\n" + make_rows(1200,
                                        [&](int i, double a, double b) {
                                          return fmt::format("{},{},{},{}", i % 40, a, b,
                                                             coin.uniform() < 0.5 ? "yes" : "no");
                                        }),
               {{"by", "id"}});
  EXPECT_THAT(training.report.text(), testing::Not(HasSubstr("The model has")));
  EXPECT_GT(reported(training, "log_loss"), 0.64);
}

TEST_F(HonestScores, RowsThatRepeatByChanceAreNoCopies) {
  // Each store has a name and a city too, and its own chance of 10% or 90%.
  const Training training =
      blend_on("store,name,city,y\n" + make_rows(480, [](int i, double a, double) {
                 return fmt::format("s{0},n{0},c{0},{1}", i % 12,
                                    (a > 0.8) == (i % 12 % 5 < 2) ? "yes" : "no");
               }));
  EXPECT_GT(reported(training, "accuracy"), 0.85);
}

TEST_F(HonestScores, TargetMeansTellNothingOfNoise) {
  const auto noise = [](int seed) {
    return "p,q,y\n" +
           make_rows(
               300,
               [](int i, double a, double) { return fmt::format("p{},q{},{}", i % 29, i % 31, a); },
               seed);
  };
  const Training training = blend_on(noise(1));
  EXPECT_NEAR(reported(training) / score_on(training.model, noise(2)), 1, 0.08);
  EXPECT_THAT(training.report.text(), HasSubstr("no better than the mean"));
}

TEST_F(HonestScores, RowsInTheOrderOfADateAreScoredOnTheLatest) {
  // The level jumps where the latest fifth begins, which no earlier row could tell.
  const auto row = [](int day, double a) {
    return fmt::format("2020-{:02}-{:02},{},{}", 1 + day / 25, 1 + day % 25, a,
                       a + (day >= 160 ? 10 : 0));
  };
  for (const bool falls : {false, true}) {
    const Training training = blend_on("date,a,y\n" + make_rows(200, [&](int i, double a, double) {
                                         return row(falls ? 199 - i : i, a);
                                       }));
    EXPECT_NEAR(reported(training), 10, 1);
    EXPECT_EQ(json_of(training.report)["rows"], 40);
    EXPECT_THAT(training.report.text(), HasSubstr("the latest by date"));
    EXPECT_NEAR(values_on(training.model, "date,a\n2020-08-27,0\n")[0], 10, 2);
  }
  const Training shuffled = blend_on(
      "date,a,y\n" + make_rows(200, [&](int i, double a, double) { return row(i * 77 % 200, a); }));
  EXPECT_EQ(json_of(shuffled.report)["rows"], 200);
}

TEST_F(HonestScores, NumbersCountAsDatesIfAllAreWrittenAsOne) {
  const auto scored_rows = [&](int days_a_month) {
    const std::string rows = make_rows(100, [&](int i, double a, double) {
      return fmt::format("2020{:02}{:02},{},{}", 1 + i / days_a_month, 1 + i % days_a_month, a, a);
    });
    return json_of(blend_on("day,a,y\n" + rows, {{"epochs", "1"}}).report)["rows"];
  };
  EXPECT_EQ(scored_rows(25), 20);
  EXPECT_EQ(scored_rows(31), 100);  // There is no 30 February.
}

}  // namespace
}  // namespace shoal::test
