// How columns become inputs, seen through whole jobs.

#include <cmath>

#include "support/jobs.h"

namespace shoal::test {
namespace {

using ColumnRules = Jobs;

std::map<std::string, std::string> uses_of(const Training& training) {
  const auto schema = json_of(training.report)["schema"];
  std::map<std::string, std::string> uses;
  for (const auto& feature : schema["features"]) uses[feature["name"]] = feature["kind"];
  for (const auto& column : schema["left_out"]) uses[column["name"]] = column["reason"];
  return uses;
}

std::string colours(int rows) {
  return "colour,a,y\n" + make_rows(rows, [](int row, double a, double) {
           return fmt::format("{},{:.4f},{:.4f}", std::array{"red", "green", "?"}[row % 3], a,
                              a + 5 * (row % 3));
         });
}

TEST_F(ColumnRules, TheSummarySaysHowEachWasReadAndWhyAnyWasLeftOut) {
  const std::string csv =
      "n,note,zero,none,zip,day,kind,a,skip,y\n" + make_rows(60, [](int row, double a, double b) {
        return fmt::format("{},text {},0,,{},2020-03-{:02},{},{:.4f},x!,{:.4f}", row + 1, row,
                           1000 + row % 3, 1 + row % 28, row % 2 == 0 ? "u" : "v", a, b);
      });
  const Training training = train_on(csv, {{"categorical", "zip"}, {"ignore", "skip"}});
  const std::map<std::string, std::string> expected{
      {"n", "it counts the rows"},  {"note", "it is free text or names (60 values in 60 rows)"},
      {"zero", "it is constant"},   {"none", "it is empty"},
      {"zip", "category"},          {"day", "date"},
      {"kind", "category"},         {"a", "number"},
      {"skip", "it is in --ignore"}};
  EXPECT_EQ(uses_of(training), expected);
  for (const auto& [name, use] : expected)
    EXPECT_THAT(training.report.text(), AllOf(HasSubstr("  " + name), HasSubstr(use)));
  EXPECT_EQ(uses_of(train_on(csv, {{"features", "n"}}))["n"], "number");
}

TEST_F(ColumnRules, AShuffledIndexIsNoFeature) {
  const std::string csv = ",a,y\n" + make_rows(50, [](int row, double a, double b) {
                            return fmt::format("{},{},{}", row * 7 % 50, a, b);
                          });
  EXPECT_EQ(uses_of(train_on(csv, {}))["column1"], "it labels the rows");
}

TEST_F(ColumnRules, AnIdsCalendarInputsFollowFromItsOwnDates) {
  const auto days = [](const char* id, int years) {
    return make_rows(28 * years, [&](int row, double a, double) {
      return fmt::format("{},{}-03-{:02},{}", id, 2000 + row / 28, 1 + row % 28, a);
    });
  };
  const std::string own = "id,day,y\n" + days("a", 1);
  EXPECT_EQ(values_on(train_on(own + days("b", 9), {{"by", "id"}}).model, own),
            values_on(train_on(own, {{"by", "id"}}).model, own));
}

TEST_F(ColumnRules, ACounterServesIfNothingElseDoes) {
  const std::string csv = "x,y\n" + make_rows(50, [](int row, double, double) {
                            return fmt::format("{},{}", row, 2 * row);
                          });
  EXPECT_NEAR(values_on(train_on(csv, {{"net", "none"}, {"lr", "0.1"}}).model, "x\n70\n")[0], 140,
              0.5);
}

TEST_F(ColumnRules, ConstantsLeaveTheOutputsFiniteAndUnmoved) {
  const std::string csv = "zero,same,a,y\n" + make_rows(100, [](int, double a, double) {
                            return fmt::format("0,14.62,{0:.4f},{0:.4f}", a);
                          });
  const auto values = values_on(train_on(csv, {{"features", "zero,same,a"}}).model,
                                "zero,same,a\n0,14.62,0.5\n3,14.63,0.5\n");
  EXPECT_NEAR(values[0], 0.5, 0.05);
  EXPECT_EQ(values[1], values[0]);
  EXPECT_NEAR(values_on(train_on(csv, {{"target", "same"}}).model, "a,y\n9,9\n")[0], 14.62, 1e-9);
}

TEST_F(ColumnRules, ASmallSpreadOnALargeOffsetIsLearned) {
  const std::string csv = "a,y\n" + make_rows(200, [](int, double a, double) {
                            return fmt::format("{:.3f},{:.3f}", 1.7e9 + 10 * a, 1e8 + a);
                          });
  EXPECT_NEAR(values_on(train_on(csv, {}).model, "a\n1700000005\n")[0], 1e8 + 0.5, 0.05);
}

TEST_F(ColumnRules, MissingNumbersAreFilledFlaggedAndCounted) {
  const std::string csv =
      "a,y\n" + make_rows(300, [](int row, double a, double) {
        return row % 5 == 0 ? "NA,4" : row == 1 ? "0.5," : fmt::format("{0:.4f},{0:.4f}", a);
      });
  const Training training = train_on(csv, {});
  EXPECT_THAT(training.report.text(), HasSubstr("60 missing, filled in and flagged"));
  EXPECT_THAT(training.report.warnings(),
              ElementsAre(HasSubstr("1 row left out for a missing target")));
  const auto values = values_on(training.model, "a,other\n,1\n0,1\n");
  EXPECT_NEAR(values[0], 4, 0.1);
  EXPECT_NEAR(values[1], 0, 0.1);
}

TEST_F(ColumnRules, ValuesThatTrainingNeverSawAreHandledAndReported) {
  const Model model = train_on(colours(300), {}).model;
  const Prediction prediction =
      predict_on(model, "colour,a\ngreen,0\nNA,0\nblue,0\npink,0\nred,\n");
  const auto values = prediction.table.numbers("prediction");
  EXPECT_NEAR(values[0], 5, 0.2);
  EXPECT_NEAR(values[1], 10, 0.2);
  EXPECT_EQ(values[2], values[3]);
  EXPECT_NEAR(values[4], 0, 0.3);
  EXPECT_THAT(
      prediction.report.warnings(),
      ElementsAre(AllOf(HasSubstr("in 2 rows, column 'colour'"), HasSubstr("'blue', 'pink'")),
                  HasSubstr("in 1 row, column 'a' has no value")));
}

TEST_F(ColumnRules, ColumnsAreMatchedByName) {
  const Model model = train_on(colours(60), {}).model;
  EXPECT_EQ(values_on(model, "extra;A ;Colour\nx;0,25;red\n"),
            values_on(model, "colour,a\nred,0.25\n"));
  EXPECT_THAT(error_of([&] { predict_on(model, "colour,b\nred,1\n"); }),
              HasSubstr("new.csv has no column 'a'"));
  EXPECT_THAT(error_of([&] { predict_on(model, "colour,a\nred,high\n"); }),
              HasSubstr("line 2, column 'a': 'high'"));
  const Model twins =
      train_on("x,X,y\n" + make_rows(30, [](int, double a,
                                            double b) { return fmt::format("{},{},{}", a, b, a); }),
               {})
          .model;
  EXPECT_THAT(error_of([&] { predict_on(twins, "x\n1\n"); }), HasSubstr("no column 'X'"));
}

TEST_F(ColumnRules, TextNeverBecomesANumber) {
  const auto with = [](const std::function<std::string(int, double)>& cell) {
    return "a,y\n" + make_rows(60, [&](int row, double a, double b) {
             return fmt::format("{},{}", cell(row, a), b);
           });
  };
  const std::string typo =
      with([](int row, double a) { return row == 7 ? "0.5x" : fmt::format("{}", a); });
  EXPECT_THAT(refusal_of(typo, {}), HasSubstr("train.csv, line 9, column 'a': '0.5x'"));
  EXPECT_THAT(refusal_of(with([](int, double a) { return fmt::format("{:.2f} kg", a); }), {}),
              HasSubstr("the unit 'kg'"));
  EXPECT_THAT(refusal_of(with([](int row, double a) {
                           return fmt::format("{}{}", row % 4 == 1 ? "<" : "", a);
                         }),
                         {}),
              HasSubstr("line 3, column 'a': '<"));
  for (const std::string word : {"#DIV/0!", "high"}) {
    const std::string few =
        with([&](int row, double) { return row % 4 == 1 ? word : std::to_string(row % 3); });
    EXPECT_THAT(refusal_of(few, {{"target", "a"}}), HasSubstr(word));
  }
  const std::string words =
      with([](int row, double a) { return row % 3 > 0 ? "unknown" : fmt::format("{}", a); });
  EXPECT_THAT(refusal_of(words, {}), HasSubstr("'unknown' is text in a column of numbers"));
  const Model model = train_on(words, {{"missing", "unknown"}}).model;
  EXPECT_TRUE(std::isfinite(values_on(model, "a\nunknown\n")[0]));
}

TEST_F(ColumnRules, DatesAreReadInOneOrderOrRefused) {
  const auto dated = [](int days) {
    return "day,y\n" + make_rows(240, [&](int row, double, double) {
             return fmt::format("{:02}/{:02}/2020,{}.5", 1 + row % days, 1 + row / 20, row / 20);
           });
  };
  EXPECT_THAT(refusal_of(dated(12), {}),
              AllOf(HasSubstr("line 3, column 'day': '02/01/2020'"), HasSubstr("--date-format")));
  for (const Model& model :
       {train_on(dated(12), {{"date-format", "%d/%m/%Y"}}).model, train_on(dated(20), {}).model}) {
    const auto values = values_on(model, "day\n02/11/2020\n2020-11-02\n");
    EXPECT_NEAR(values[0], 10.5, 0.5);
    EXPECT_EQ(values[1], values[0]);
  }
  EXPECT_THAT(refusal_of(dated(20) + "31/02/2020,1\n", {}),
              HasSubstr("line 242, column 'day': '31/02/2020' is not a date"));
}

TEST_F(ColumnRules, ManyCategoriesAreCappedAndNearSpellingsReported) {
  const Training wide = train_on(
      "c,y\n" + make_rows(1200, [](int row, double a,
                                   double) { return fmt::format("k{},{}", row % 300, a); }),
      {{"epochs", "1"}});
  EXPECT_THAT(wide.report.text(), HasSubstr("256 values and 44 rarer ones"));
  EXPECT_THAT(train_on(colours(60) + "Green,0,5\n", {}).report.warnings(),
              Contains(HasSubstr("line 62, column 'colour': 'Green' and 'green'")));
}

TEST_F(ColumnRules, RolesThatMakeNoSenseAreRefused) {
  EXPECT_THAT(refusal_of(colours(30), {{"target", "z"}}),
              HasSubstr("no column 'z' for --target; its columns are 'colour', 'a', 'y'"));
  EXPECT_THAT(refusal_of(colours(30), {{"ignore", "z"}}), HasSubstr("no column 'z' for --ignore"));
  EXPECT_THAT(refusal_of(colours(30), {{"features", "a,y"}}),
              HasSubstr("both --target and --features"));
  EXPECT_THAT(refusal_of(colours(30), {{"ignore", "a,colour"}}),
              HasSubstr("no column to learn from"));
  EXPECT_THAT(refusal_of(colours(30), {{"target", "y,colour"}}), HasSubstr("text and numbers"));
  EXPECT_THAT(refusal_of(colours(30), {{"task", "classification"}}),
              HasSubstr("30 classes in 30 rows"));
  EXPECT_THAT(refusal_of(colours(30), {{"weight", "a"}}),
              HasSubstr("a weight must be a number of at least 0"));
}

}  // namespace
}  // namespace shoal::test
