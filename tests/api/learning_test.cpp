// That each task, loss and optimizer learns what it should, through the public API.

#include <cmath>

#include "support/jobs.h"

namespace shoal::test {
namespace {

using namespace std::string_literals;
using Learning = Jobs;

std::string quadrants(int rows, int seed) {
  return "a,b,side,corner\n" + make_rows(
                                   rows,
                                   [](int, double a, double b) {
                                     return fmt::format("{:.4f},{:.4f},{},{}", a, b,
                                                        a * b > 0 ? "same" : "other",
                                                        a < 0   ? 10
                                                        : b < 0 ? 2
                                                                : 3);
                                   },
                                   seed);
}

TEST_F(Learning, EveryOptimizerFitsAProduct) {
  const auto product = [](int seed) {
    return "a,b,y\n" + make_rows(
                           400,
                           [](int, double a, double b) {
                             return fmt::format("{},{},{}", a, b, 100 + 30 * a * b);
                           },
                           seed);
  };
  for (const char* optimizer : {"adam", "sgd", "rprop"}) {
    const Model model =
        train_on(product(1), {{"optimizer", optimizer}, {"net", "16:tanh"}, {"epochs", "300"}})
            .model;
    const auto score = evaluate_on(model, product(2))["scores"][0];
    EXPECT_LT(score["rmse"].get<double>(), 0.1 * score["baseline"]["rmse"].get<double>())
        << optimizer;
  }
}

TEST_F(Learning, XorNeedsNoOptions) {
  const std::string path = folder.write("xor.csv", "a,b,y\n0,0,no\n0,1,yes\n1,0,yes\n1,1,no\n");
  EXPECT_THAT(train(path, {{"target", "y"}}).model.predict(path).table.text("prediction"),
              ElementsAre("no", "yes", "yes", "no"));
}

TEST_F(Learning, EachLossFindsItsOwnCentre) {
  // Three rows in four are 0 and one is 8: the mean is 2 and the deviation is the root of 12.
  const std::string csv = "a,y\n" + make_rows(400, [](int row, double, double) {
                            return fmt::format("{},{}", row / 4 % 2, row % 4 == 0 ? 8 : 0);
                          });
  const auto centre = [&](Options options) {
    return values_on(train_on(csv, options.set("validate", 0)
                                       .set("net", "none")
                                       .set("batch", 0)
                                       .set("epochs", 400)
                                       .set("lr", 0.05))
                         .model,
                     "a\n1\n")[0];
  };
  EXPECT_NEAR(centre({{"loss", "mse"}}), 2, 0.02);
  EXPECT_NEAR(centre({{"loss", "mae"}}), 0, 0.02);
  EXPECT_NEAR(centre({{"loss", "huber"}}), std::sqrt(12) / 3, 0.02);
  EXPECT_NEAR(centre({{"loss", "huber"}, {"set", "huber-delta=0.5"}}), std::sqrt(12) / 6, 0.02);
}

TEST_F(Learning, RowWeightsCountInTheLossAndTheScores) {
  const std::string csv = "a,w,y\n" + make_rows(300, [](int row, double, double) {
                            return fmt::format("{},{}", row / 3 % 2,
                                               std::array{"300,0", "100,4", "0,1000000"}[row % 3]);
                          });
  const Training training = train_on(
      csv, {{"weight", "w"}, {"validate", "0"}, {"batch", "0"}, {"net", "none"}, {"lr", "0.1"}});
  EXPECT_NEAR(values_on(training.model, "a\n0\n")[0], 1, 0.02);
  EXPECT_NEAR(json_of(training.report)["scores"][0]["baseline"]["rmse"], std::sqrt(3), 1e-9);
}

TEST_F(Learning, SeveralTargetsKeepTheirOwnUnitsAndMayBeMissing) {
  const std::string csv =
      "a,big,small\n" + make_rows(400, [](int row, double a, double) {
        return fmt::format("{},{},{}", a, row % 3 == 0 ? "" : fmt::format("{}", 1e6 * a),
                           -1e-3 * a);
      });
  const Table table = predict_on(train_on(csv, {{"target", "big,small"}}).model, "a\n0.5\n").table;
  EXPECT_THAT(table.names(), ElementsAre("prediction_big", "prediction_small"));
  EXPECT_NEAR(table.numbers("prediction_big")[0], 5e5, 2e4);
  EXPECT_NEAR(table.numbers("prediction_small")[0], -5e-4, 2e-5);
}

TEST_F(Learning, ClassScoresAreThoseOfThePredictions) {
  const Model model =
      train_on(quadrants(500, 1), {{"target", "side"}, {"ignore", "corner"}, {"ensemble", "2"}})
          .model;
  const Table table = predict_on(model, "a,b\n0.1,0.2\n-0.5,0.5\n0.6,0.6\n").table;
  ASSERT_THAT(table.names(), ElementsAre("prediction", "p_other", "p_same"));
  EXPECT_THAT(table.text("prediction"), ElementsAre("same", "other", "same"));
  const auto same = table.numbers("p_same");
  EXPECT_NEAR(same[0] + table.numbers("p_other")[0], 1, 1e-9);
  const auto score =
      evaluate_on(model, "a,b,side\n0.1,0.2,other\n-0.5,0.5,other\n0.6,0.6,same\n")["scores"][0];
  EXPECT_DOUBLE_EQ(score["accuracy"], 2.0 / 3);
  EXPECT_NEAR(score["log_loss"], -std::log((1 - same[0]) * (1 - same[1]) * same[2]) / 3, 1e-6);
}

TEST_F(Learning, WholeNumbersAreAQuantityUnlessCalledClasses) {
  EXPECT_THAT(train_on(quadrants(100, 1), {{"target", "corner"}}).report.warnings(),
              Contains(HasSubstr("--task classification")));
  const Model model =
      train_on(quadrants(500, 1), {{"target", "corner,side"}, {"task", "classification"}}).model;
  EXPECT_THAT(predict_on(model, "a,b\n1,1\n").table.names(),
              ElementsAre("prediction_corner", "prediction_side", "p_corner_2", "p_corner_3",
                          "p_corner_10", "p_side_other", "p_side_same"));
  const auto result = evaluate_on(model, quadrants(200, 2));
  EXPECT_GT(result["scores"][0]["accuracy"], 0.93);
  EXPECT_GT(result["scores"][1]["accuracy"], 0.9);
  const auto unseen = evaluate_on(model, "a,b,side,corner\n0.5,0.5,same,3.0\n0.5,0.5,same,7\n");
  EXPECT_EQ(unseen["scores"][0]["accuracy"], 0.5);
  EXPECT_THAT(unseen["warnings"].dump(), HasSubstr("class that training never saw ('7')"));
}

TEST_F(Learning, EveryTrainingOptionHasAnEffect) {
  const std::string csv = kFleetHeader + fleet_rows("a", 100);
  const auto result = [&](const Options& options) {
    return values_on(train_on(csv, options).model, csv);
  };
  const auto plain = result({});
  for (const auto& [name, value] : std::map<std::string, std::string>{{"lr", "0.02"},
                                                                      {"schedule", "cosine"},
                                                                      {"batch", "7"},
                                                                      {"weight-decay", "0"},
                                                                      {"dropout", "0.2"},
                                                                      {"clip", "0.01"},
                                                                      {"set", "beta1=0.5"},
                                                                      {"seed", "1"},
                                                                      {"validate", "0.4"},
                                                                      {"stop-at", "0.1"},
                                                                      {"epochs", "3"}}) {
    EXPECT_NE(result({{name, value}}), plain) << name;
  }
}

TEST_F(Learning, WidthDepthAndClassesHaveNoLimit) {
  const std::string csv = "a,y\n" + make_rows(2200, [](int row, double a, double) {
                            return fmt::format("{},c{}", a, row % 1100);
                          });
  EXPECT_EQ(predict_on(train_on(csv, {{"net", "3"}, {"epochs", "1"}}).model, "a\n0\n")
                .table.names()
                .size(),
            1101);
  const std::string small = kFleetHeader + fleet_rows("a", 40);
  for (const std::string& net :
       {"70001"s, fmt::format("{}", fmt::join(std::vector(60, "3:tanh"s), ","))}) {
    EXPECT_EQ(json_of(train_on(small, {{"net", net}, {"epochs", "1"}, {"batch", "100000"}})
                          .report)["statuses"]["completed"],
              1);
  }
  EXPECT_THAT(refusal_of(small, {{"net", "3000000,3000000"}}), HasSubstr("GB of memory"));
  EXPECT_THAT(refusal_of(small, {{"net", "1000000"}, {"ensemble", "1000000"}}),
              HasSubstr("GB of memory"));
}

}  // namespace
}  // namespace shoal::test
