// Rows and columns as exports have them: repeated, respelled, wide, or of no use.

#include "support/forecasts.h"

namespace shoal::test {
namespace {

using testing::Not;
using RepeatedRows = Forecasts;
using ManyColumns = Forecasts;

TEST_F(RepeatedRows, ACopyCountsOnceAndGetsTheSameAnswer) {
  const std::string csv = kSeriesHeader + wave_rows("a", 60) + wave_rows("b", 60);
  const std::string overlap = csv + wave_rows("a", 60, 57);
  const Training training = fit(overlap);
  EXPECT_THAT(
      training.report.warnings(),
      ElementsAre(AllOf(HasSubstr("line 122 is a copy of line 59"), HasSubstr("3 such rows"))));
  EXPECT_EQ(csv_of(forecast_on(training.model, overlap)), csv_of(ahead(csv)));
  const std::vector<double> values = values_on(training.model, overlap);
  ASSERT_EQ(values.size(), 123);
  EXPECT_EQ(values[122], values[59]);

  const std::string rows = make_rows(
      60, [](int step, double a, double) { return fmt::format("a,{},{},{}", step, a, 2 * a); });
  const std::string labels = "id,t,x,y\n" + rows;
  const Options label{{"horizon", "0"}};
  const std::vector<double> twice = values_on(fit(labels + rows, label).model, labels + rows);
  ASSERT_EQ(twice.size(), 120);
  EXPECT_EQ(std::vector(twice.begin() + 60, twice.end()),
            values_on(fit(labels, label).model, labels));
}

TEST_F(RepeatedRows, TheEntriesOfALogAreNoCopies) {
  const auto twice_now_and_then = [](bool varies) {
    return kSeriesHeader + make_rows(60, [&](int step, double a, double b) {
             const std::string row = fmt::format("a,{},{}", step, varies ? b : 1);
             return a > 0.5 ? row + "\n" + row : row;
           });
  };
  EXPECT_THAT(refusal(twice_now_and_then(false)), HasSubstr("add up the rows"));
  EXPECT_THAT(fit(twice_now_and_then(true)).report.warnings(),
              ElementsAre(HasSubstr("is a copy of")));
}

/// Ten days of hours from `first`, with a season of six.
std::string hours(int first,
                  const std::function<std::string(int hour, const std::string& row)>& change) {
  return kSeriesHeader + make_rows(240, [&](int hour, double a, double) {
           return change(hour, fmt::format("a,{} {:02}:00,{:.3f}", day(first + hour / 24),
                                           hour % 24, wave(hour) + a / 10));
         });
}

TEST_F(RepeatedRows, ClocksChangeOnlyWhereTheyCould) {
  constexpr int kSunday = 7 * 24;
  constexpr int kAutumn = 293;  // A week before 2024-10-27.
  const auto repeat = [](int at) {
    return [at](int hour, const std::string& row) {
      return hour == at ? row + "\n" + row + "1" : row;
    };
  };
  const Prediction next = ahead(hours(kAutumn, repeat(kSunday + 2)));
  EXPECT_EQ(csv_of(next), csv_of(ahead(hours(kAutumn, repeat(-1)))));
  EXPECT_THAT(next.report.warnings(),
              ElementsAre(HasSubstr("2024-10-27 02:00, as when clocks are put back")));
  for (const std::string& csv :
       {hours(kAutumn, repeat(kSunday + 12)), hours(kAutumn, repeat(kSunday + 26)),
        hours(kAutumn - 98, repeat(kSunday + 2))})
    EXPECT_THAT(refusal(csv), HasSubstr("second row"));

  const Prediction spring = ahead(
      hours(83, [](int hour, const std::string& row) { return hour == kSunday + 2 ? "" : row; }),
      {{"gaps", "zero"}});
  EXPECT_THAT(spring.table.numbers("prediction"),
              close_to_all({wave(240), wave(241), wave(242)}, 0.3));
}

TEST_F(RepeatedRows, IdsThatContinueOneAnotherAreReported) {
  const auto said = [&](const std::string& before, const std::string& after, int start) {
    return fit(kSeriesHeader + wave_rows(after, 60, start) + wave_rows(before, 30))
        .report.warnings();
  };
  for (const auto& [before, after] :
       {std::pair{"1", "1.0"}, {"007", "7"}, {"North", "north"}, {"New York", "new_york"}}) {
    EXPECT_THAT(said(before, after, 30),
                ElementsAre(HasSubstr(
                    fmt::format("'{}' ends at 29, and '{}' starts at 30", before, after))));
    EXPECT_THAT(said(before, after, 0), IsEmpty());
  }
  EXPECT_THAT(said("1.1", "11", 30), IsEmpty());
}

TEST_F(ManyColumns, ManyTargetsAreSeriesSideBySide) {
  const auto wide = [&](int targets, double other) {
    std::string csv = "id,t";
    Options options;
    for (int i = 0; i < targets; ++i) {
      csv += fmt::format(",y{}", i);
      options.add("target", fmt::format("y{}", i));
    }
    csv += "\n" + make_rows(90, [&](int step, double a, double b) {
             std::string row = fmt::format(
                 "a,{},{}", step, step < 86 ? fmt::to_string(step + wave(step) + a / 10) : "");
             for (int i = 1; i < targets; ++i) row += fmt::format(",{}", wave(step) + other * b);
             return row;
           });
    const Model saved = Model::from_bytes(fit(csv, options).model.bytes());
    return forecast_on(saved, csv).table.numbers("prediction_y0");
  };
  EXPECT_EQ(wide(9, 0.1), wide(12, 0.2));
  // That column also ends before the others.
  EXPECT_THAT(wide(9, 0.1), close_to_all({90 + wave(90), 91 + wave(91), 92 + wave(92)}, 1));
}

TEST_F(ManyColumns, ATextColumnOfManyValuesStaysOnlyIfItTells) {
  const auto features = [&](double effect, const Options& options = {}) {
    int before = 0;
    const std::string csv =
        "id,t,y,clerk\n" + make_rows(600, [&](int step, double a, double b) {
          const int clerk = static_cast<int>(10 * (b + 1));
          return fmt::format("a,{},{},c{}", step, a + effect * (std::exchange(before, clerk) % 2),
                             clerk);
        });
    return fit(csv, options).report.text();
  };
  const auto is_left_out = HasSubstr("the target does not depend on it");
  EXPECT_THAT(features(0), is_left_out);
  EXPECT_THAT(features(1), Not(is_left_out));
  EXPECT_THAT(features(0, {{"features", "clerk"}}), Not(is_left_out));
}

TEST_F(ManyColumns, AWordForEachDateOrBatchTellsNothing) {
  std::string csv = "id,t,y,word,batch\n";
  for (const char* id : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
    double level = 0;
    csv += make_rows(300, [&](int step, double a, double b) {
      return fmt::format("{},{},{},w{},b{}", id, step, wave(step) + (level += a),
                         static_cast<int>(20 * b), step / 5 % 33);
    });
  }
  EXPECT_THAT(json_of(fit(csv, {{"epochs", "1"}}).report)["schema"]["features"], IsEmpty());
}

TEST_F(ManyColumns, AFleetOfTablesLeavesOutValuesThatSeldomRepeatInAnId) {
  const auto features = [&](int rows_each) {
    const std::string csv =
        "id,x,y,clerk\n" + make_rows(600, [&](int row, double a, double b) {
          return fmt::format("{},{},{},c{}", row / rows_each, a, a, static_cast<int>(20 * (b + 1)));
        });
    return json_of(train_on(csv, {{"by", "id"}, {"target", "y"}, {"epochs", "1"}})
                       .report)["schema"]["features"]
        .size();
  };
  EXPECT_EQ(features(20), 1);
  EXPECT_EQ(features(300), 2);
}

TEST_F(ManyColumns, ATargetThatHasNotBegunStopsNoOther) {
  const std::string csv =
      "id,t,y,new\n" + make_rows(60, [](int step, double a, double) {
        return fmt::format("a,{},{},{}", step, wave(step) + a, step < 57 ? "" : "5");
      });
  const Options both{{"target", "y,new"}};
  EXPECT_THAT(fit(csv, both).report.warnings(),
              Contains(HasSubstr("for a net for 1 id ('a': the target 'new')")));
  EXPECT_THAT(backtest_on(csv, both).forecasts.numbers("prediction_y"),
              testing::Each(testing::DoubleNear(20, 10)));
}

TEST_F(ManyColumns, AColumnForEachTimeIsRefusedAsSuch) {
  for (const char* header :
       {"id,2023-01-01,2023-01-02,2023-01-03", "id,1999,2000,2001", "id,Jan-23,Feb-23,Mar-23",
        "id,d_1,d_2,d_3", "id,X2018.01.01,X2018.01.02,X2018.01.03", "id,1970 [YR1970],Y1971,45000"})
    EXPECT_THAT(refusal(std::string(header) + "\nnorth,1.5,2.5,3.5\nsouth,4.5,5.5,6.5\n"),
                HasSubstr("wide form"))
        << header;
  EXPECT_THAT(refusal("id,x1,x2,x3\na,1,2,3\n"), Not(HasSubstr("wide form")));
}

}  // namespace
}  // namespace shoal::test
