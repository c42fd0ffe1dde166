// Which targets are classes, and the options on classes and quantiles.

#include <cmath>
#include <numeric>

#include "support/jobs.h"

namespace shoal::test {
namespace {

using testing::Not;

class Classes : public Jobs {
 protected:
  /// Rows of "a,b,y".
  static std::string rows_of(int count, const std::function<std::string(int, double)>& target) {
    return "a,b,y\n" + make_rows(count, [&](int row, double a, double b) {
             return fmt::format("{},{},{}", a, b, target(row, a));
           });
  }
  static std::string binary(const char* no = "0", const char* yes = "1") {
    return rows_of(100, [&](int, double a) { return a > 0 ? yes : no; });
  }
  /// One row in ten is `rare`, whatever its features.
  static std::string uninformed() {
    return rows_of(400, [](int row, double) { return row % 10 == 0 ? "rare" : "usual"; });
  }
  std::vector<std::string> classes_of(const std::string& csv, Options options = {}) {
    options.set("epochs", 1);
    return json_of(train_on(csv, options).report)["schema"]["targets"][0]["classes"];
  }
  double mean_chance(const Model& model, const std::string& column) {
    const std::vector<double> chances = predict_on(model, uninformed()).table.numbers(column);
    return std::reduce(chances.begin(), chances.end()) / static_cast<double>(chances.size());
  }
};

TEST_F(Classes, ZerosAndOnesAreClassesHoweverTheyAreWritten) {
  const std::string savetxt = binary("0.000e+00", "1.000e+00");
  EXPECT_THAT(classes_of(binary("0.0", "1.0")), ElementsAre("0", "1"));
  const Model model = train_on(savetxt, {}).model;
  const auto expected = evaluate_on(model, binary());
  EXPECT_GT(expected["scores"][0]["auc"], 0.99);
  for (const std::string& csv :
       {savetxt, binary("\"0,0\"", "\"1,0\""), binary("False", "True"), binary() + "0,0,None\n"})
    EXPECT_EQ(evaluate_on(model, csv)["scores"], expected["scores"]);
}

TEST_F(Classes, ZerosAndOnesStayNumbersWhereTheOptionsSaySo) {
  for (const Options& options : std::vector<Options>{{{"task", "regression"}},
                                                     {{"loss", "mae"}},
                                                     {{"optimizer", "lm"}},
                                                     {{"sweep", "loss=mse"}},
                                                     {{"quantiles", "0.5"}},
                                                     {{"transform", "y=log1p"}},
                                                     {{"target", "y,b"}}})
    EXPECT_THAT(classes_of(binary(), options), IsEmpty()) << options.values().begin()->first;
  EXPECT_THAT(classes_of(binary("1", "1")), IsEmpty());
  EXPECT_THAT(classes_of(binary("1", "2")), IsEmpty());
}

TEST_F(Classes, NaIsAClassAmongWordsUnlessItLooksLikeAGap) {
  const auto with_na = [](const char* first, const char* second, int every) {
    return rows_of(200, [=](int row, double a) {
      return row == 1 ? "" : row % every == 0 ? "NA" : a > 0 ? first : second;
    });
  };
  EXPECT_THAT(classes_of(with_na("east", "west", 5)), ElementsAre("NA", "east", "west"));
  EXPECT_THAT(classes_of(with_na("APAC", "EU", 100)), ElementsAre("APAC", "EU", "NA"));
  EXPECT_THAT(classes_of(with_na("east", "west", 100)), ElementsAre("east", "west"));
  EXPECT_THAT(classes_of(with_na("No", "Yes", 5)), ElementsAre("No", "Yes"));
  EXPECT_THAT(classes_of(with_na("0", "1", 5)), ElementsAre("0", "1"));
  EXPECT_THAT(classes_of(with_na("APAC", "EU", 5), {{"missing", "NA"}}), ElementsAre("APAC", "EU"));

  const Training kept = train_on(with_na("APAC", "EU", 5), {{"epochs", "1"}});
  EXPECT_THAT(kept.report.warnings(), Contains(HasSubstr("'NA', which is taken as a class")));
  const auto scores = evaluate_on(kept.model, with_na("APAC", "EU", 5));
  EXPECT_EQ(scores["rows"], 199);
  EXPECT_EQ(scores["scores"][0]["classes"][2]["rows"], 40);
  EXPECT_THAT(train_on(with_na("No", "Yes", 5), {{"epochs", "1"}}).report.warnings(),
              Contains(HasSubstr("'NA', which is taken as no value")));
}

TEST_F(Classes, AFeatureOfOneNumberAndAFewWordsIsACategory) {
  // In the long file, the first word comes blocks after the first row.
  for (const int zeros : {200, 3000}) {
    const std::string padding(zeros > 200 ? 1000 : 0, ' ');
    std::string csv = "holiday,y\n";
    for (int row = 0; row < zeros; ++row) csv += fmt::format("0,{}{}\n", row % 13, padding);
    csv += "a,1\nb,2\nc,3\n0,4\n";
    EXPECT_EQ(json_of(train_on(csv, {{"epochs", "1"}}).report)["schema"]["features"][0]["levels"],
              nlohmann::json({"0", "a", "b", "c"}));
  }
  EXPECT_THAT(refusal_of("x,y\n0,1\n1,2\n0,3\n1,4\nl,5\n0,6\n", {}), HasSubstr("not a finite"));
}

TEST_F(Classes, WeightsShiftTheProbabilitiesAndAreInherited) {
  const Options brief{{"net", "none"}, {"epochs", "40"}, {"lr", "0.1"}, {"validate", "0"}};
  const auto with = [&](const char* weight) {
    return train_on(uninformed(), Options(brief).set("class-weight", weight)).model;
  };
  EXPECT_NEAR(mean_chance(with("rare=3"), "p_rare"), 0.25, 0.03);
  with("balanced").save(folder.path("balanced.shoal"));
  Options again{{"init", folder.path("balanced.shoal")}};
  EXPECT_NEAR(mean_chance(train_on(uninformed(), again).model, "p_rare"), 0.5, 0.03);
  again.set("class-weight", "none");
  EXPECT_NEAR(mean_chance(train_on(uninformed(), again).model, "p_rare"), 0.1, 0.03);
}

TEST_F(Classes, AThresholdIsKeptAndCanBeReplaced) {
  const Training training = train_on(uninformed(), {{"threshold", "rare=0.001"}, {"epochs", "5"}});
  EXPECT_EQ(json_of(training.report)["scores"][0]["classes"][0]["recall"], 1);
  const Model model = Model::from_bytes(training.model.bytes());
  EXPECT_EQ(evaluate_on(model, uninformed())["scores"][0]["accuracy"], 0.1);
  EXPECT_EQ(evaluate_on(model, uninformed(), {{"threshold", "0"}})["scores"][0]["accuracy"], 0.9);
  EXPECT_THAT(csv_of(predict_on(model, uninformed())), Not(HasSubstr("\nusual")));
  EXPECT_THAT(csv_of(predict_on(model, uninformed(), {{"threshold", "rare=1"}})),
              Not(HasSubstr("\nrare")));
}

TEST_F(Classes, OptionsThatDoNotSuitTheTargetAreRefused) {
  const std::string three =
      rows_of(30, [](int row, double) { return std::string(1, "xyz"[row % 3]); });
  const std::string numbers = binary("1", "2.5");
  EXPECT_THAT(refusal_of(three, {{"threshold", "0.2"}}), HasSubstr("must name one, as in 'z=0.2'"));
  EXPECT_THAT(refusal_of(three, {{"class-weight", "w=2"}}), HasSubstr("are 'x', 'y'"));
  EXPECT_THAT(refusal_of(three, {{"quantiles", "0.5"}}), HasSubstr("this model gives classes"));
  EXPECT_THAT(refusal_of(numbers, {{"threshold", "0.2"}}), HasSubstr("--task classification"));
  EXPECT_THAT(refusal_of(numbers, {{"quantiles", "0.5"}, {"validate", "0"}}),
              HasSubstr("held-out rows"));
  const Model unvalidated = train_on(numbers, {{"validate", "0"}, {"epochs", "1"}}).model;
  EXPECT_THAT(error_of([&] {
                predict_on(unvalidated, numbers, {{"quantiles", "0.5"}});
              }),
              HasSubstr("has kept none"));
}

using TableQuantiles = Jobs;

TEST_F(TableQuantiles, EvalScoresTheColumnsThatPredictGives) {
  std::vector<double> truths;
  const std::string csv = "a,y\n" + make_rows(600, [&](int, double a, double b) {
                            return fmt::format("{},{}", a, truths.emplace_back(5 * a + b));
                          });
  const Model model =
      Model::from_bytes(train_on(csv, {{"quantiles", "0.9,0.2"}, {"epochs", "20"}}).model.bytes());
  const Table table = predict_on(model, csv).table;
  EXPECT_THAT(table.names(), ElementsAre("prediction", "q0.2", "q0.9"));
  const std::vector<double> lows = table.numbers("q0.2");
  const std::vector<double> highs = table.numbers("q0.9");
  double covered = 0;
  double pinball = 0;
  for (std::size_t i = 0; i < truths.size(); ++i) {
    const double y = truths[i];
    covered += y >= lows[i] && y <= highs[i] ? 1 : 0;
    pinball += std::max(0.2 * (y - lows[i]), 0.8 * (lows[i] - y)) +
               std::max(0.9 * (y - highs[i]), 0.1 * (highs[i] - y));
  }
  const auto scores = evaluate_on(model, csv)["scores"][0];
  EXPECT_NEAR(scores["coverage"], covered / 600, 1e-9);
  EXPECT_NEAR(scores["coverage"], 0.7, 0.1);
  EXPECT_NEAR(scores["pinball_loss"], pinball / 1200, 1e-8);
}

TEST_F(TableQuantiles, AnIdThatHeldNothingOutGetsEmptyCellsAndAWarning) {
  const std::string csv = kFleetHeader + fleet_rows("many", 100) + fleet_rows("few", 5);
  const Model model = train_on(csv, {{"by", "id"}, {"epochs", "2"}}).model;
  const Prediction prediction = predict_on(model, csv, {{"quantiles", "0.5"}});
  EXPECT_FALSE(std::isnan(prediction.table.numbers("q0.5").front()));
  EXPECT_TRUE(std::isnan(prediction.table.numbers("q0.5").back()));
  EXPECT_THAT(prediction.report.warnings(), Contains(HasSubstr("quantiles are empty for 'few'")));
}

}  // namespace
}  // namespace shoal::test
