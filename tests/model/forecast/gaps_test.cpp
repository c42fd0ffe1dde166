// Absent and repeated times, calendars, and columns that are known ahead.

#include "support/forecasts.h"

namespace shoal::test {
namespace {

using testing::Each;
using Gaps = Forecasts;
using Known = Forecasts;

TEST_F(Gaps, ARepeatedTimeIsRefusedByIdAndTime) {
  const std::string csv = std::string(kSeriesHeader) +
                          "a,2024-01-01,1\nb,2024-01-01,1\nb,2024-01-02,2\nb,2024-01-01 00:00,3\n";
  EXPECT_THAT(refusal(csv), AllOf(HasSubstr("line 5"), HasSubstr("id 'b'"), HasSubstr("2024-01-01"),
                                  HasSubstr("line 3")));
  const Model model = fit(kSeriesHeader + wave_rows("a", 60)).model;
  EXPECT_THAT(error_of([&] { forecast_on(model, kSeriesHeader + wave_rows("a", 60) + "a,7,1\n"); }),
              HasSubstr("second row at time 7"));
}

TEST_F(Gaps, AnAbsentRowIsReportedAndShiftsNoLag) {
  const std::string whole = kSeriesHeader + wave_rows("a", 150) + wave_rows("b", 150);
  const auto is_absent = [](const std::string& line) {
    return line.starts_with("b,146,") || line.starts_with("b,147,");
  };
  const std::string csv = without(whole, is_absent);
  const Training training = fit(csv);
  EXPECT_THAT(training.report.warnings(),
              ElementsAre(AllOf(
                  HasSubstr("1 id ('b': 2 steps are missing; the longest gap is from 145 to 148)"),
                  HasSubstr("--gaps missing"))));
  EXPECT_EQ(json_of(training.report)["ids"][1]["absent_steps"], 2);
  const auto values = where(forecast_on(training.model, csv).table, "id", "b");
  EXPECT_THAT(values, close_to_all({wave(150), wave(151), wave(152)}, 0.8));

  // It is the same as a row with an empty target. A stated policy is followed without a word.
  EXPECT_EQ(where(ahead(csv + "b,146,\nb,147,NA\n").table, "id", "b"), values);
  EXPECT_THAT(fit(csv + "b,146,\nb,147,NA\n").report.warnings(),
              ElementsAre(HasSubstr("missing in 2 rows")));
  EXPECT_THAT(fit(csv, {{"gaps", "missing"}}).report.warnings(), IsEmpty());
  EXPECT_EQ(json_of(fit(csv, {{"gaps", "skip"}}).report)["ids"][1]["steps"], 148);
}

TEST_F(Gaps, TradingDaysInventNoRowsAndContinueOnBusinessDays) {
  double price = 50;
  const std::string every_day = make_rows(138, [&](int days, double a, double) {
    return days % 7 > 4 || days == 49 || days == 88 ? ""
                                                    : fmt::format("a,{},{}", day(days), price += a);
  });
  const std::string csv = kSeriesHeader + every_day;
  const Training training = fit(csv);
  EXPECT_EQ(json_of(training.report)["ids"][0]["steps"], 98);
  EXPECT_THAT(training.report.warnings(), IsEmpty());
  const Table next = forecast_on(training.model, csv).table;
  EXPECT_THAT(next.text("t"), ElementsAre("2024-05-20", "2024-05-21", "2024-05-22"));
  EXPECT_THAT(next.numbers("prediction"), Each(testing::DoubleNear(price, 2)));
  const auto values = values_on(training.model, csv);
  EXPECT_EQ(values.size(), 98);
  EXPECT_TRUE(std::all_of(values.begin() + 30, values.end(),
                          [](double value) { return std::isfinite(value); }));
}

TEST_F(Gaps, ASeriesOffTheCalendarContinuesOnItsOwn) {
  const std::string csv =
      std::string(kSeriesHeader) +
      "e,2023-10-31,1\ne,2023-11-30,2\ne,2023-12-31,3\nw,2024-01-01,1\nw,2024-01-08,2\n";
  EXPECT_THAT(ahead(csv).table.text("t"), ElementsAre("2024-01-31", "2024-02-29", "2024-03-31",
                                                      "2024-01-15", "2024-01-22", "2024-01-29"));
  EXPECT_EQ(csv_of(ahead("id,year,month,y\na,2023,10,5\na,2023,11,5\n", {{"time", "year,month"}})),
            "id,year,month,prediction\na,2023,12,5\na,2024,1,5\na,2024,2,5\n");
}

TEST_F(Gaps, ZeroMakesAbsentRowsZerosUpToTheEndOfTheFile) {
  const auto sales = [](bool with_zeros) {
    return kSeriesHeader +
           make_rows(400,
                     [&](int days, double a, double) {
                       const int sold = days == 0 || (a > 0.5 && days < 395) ? 2 : 0;
                       return sold > 0 || with_zeros ? fmt::format("a,{},{}", day(days), sold) : "";
                     }) +
           "b," + day(399) + ",1\n";
  };
  const Training training = fit(sales(false), {{"gaps", "zero"}, {"quantiles", "0.1,0.9"}});
  EXPECT_EQ(json_of(training.report)["ids"][0]["members"][0]["loss"], "poisson");
  const Table next = forecast_on(training.model, sales(false)).table;
  EXPECT_EQ(next.text("t").front(), day(400));
  EXPECT_THAT(where(next, "id", "a"), Each(testing::DoubleNear(0.5, 0.25)));
  EXPECT_THAT(where(next, "id", "a", "q0.1"), Each(0));
  EXPECT_THAT(where(next, "id", "a", "q0.9"), Each(testing::DoubleNear(2, 1)));
  EXPECT_EQ(where(ahead(sales(true)).table, "id", "a"), where(next, "id", "a"));
  EXPECT_THAT(where(ahead(sales(false), {{"gaps", "zero"}, {"loss", "tweedie"}}).table, "id", "a"),
              Each(testing::DoubleNear(0.5, 0.25)));
}

TEST_F(Gaps, AMistypedYearOpensNoVastGap) {
  const std::string csv = kSeriesHeader + make_rows(100, [](int days, double a, double) {
                            return fmt::format("a,{},{}", days == 40 ? "2204-02-10" : day(days), a);
                          });
  EXPECT_THAT(refusal(csv, {{"gaps", "zero"}}),
              AllOf(HasSubstr("line 42"), HasSubstr("2204-02-10")));
  EXPECT_THAT(refusal(csv), AllOf(HasSubstr("line 42"), HasSubstr("2204-02-10")));
  const Training early = fit(kSeriesHeader + wave_rows("a", 100) + "a,-2000000000,1\n");
  EXPECT_THAT(early.report.warnings(), Contains(HasSubstr("from -2000000000 to 0")));
  EXPECT_LT(json_of(early.report)["ids"][0]["steps"], 1000);
}

TEST_F(Gaps, OneStrayRowDoesNotMakeAWeeklyFileDaily) {
  const std::string csv = kSeriesHeader + make_rows(80, [](int week, double, double) {
                            return fmt::format("a,{},3", day(7 * week + (week == 79 ? 1 : 0)));
                          });
  EXPECT_THAT(ahead(csv, {{"gaps", "zero"}}).table.text("t"),
              ElementsAre(day(560), day(567), day(574)));
}

TEST_F(Gaps, OneLateRowAddsNoZerosToTheOtherSeries) {
  EXPECT_THAT(refusal(kSeriesHeader + wave_rows("a", 400) + "b,765,1\n", {{"gaps", "zero"}}),
              HasSubstr("line 402"));
}

TEST_F(Gaps, ARowBetweenStepsIsReportedOrRefused) {
  const std::string csv = kSeriesHeader + make_rows(60, [](int step, double a, double) {
                            return fmt::format("a,{},{}", step == 20 ? 205 : 10 * step, a);
                          });
  EXPECT_THAT(fit(csv).report.warnings(), Contains(HasSubstr("line 22 is at 205")));
  EXPECT_THAT(refusal(csv, {{"gaps", "missing"}}),
              AllOf(HasSubstr("line 22"), HasSubstr("between steps")));
}

std::string promotions(const char* id = "a") {
  return make_rows(200, [&](int step, double a, double b) {
    return fmt::format("{},{},{},{},{}", id, step, wave(step) + 0.3 * a + (b > 0.6 ? 15 : 0),
                       b > 0.6 ? "yes" : "no", a * b);
  });
}
constexpr const char* kPromotionHeader = "id,t,y,promo,weather\n";

TEST_F(Known, ValuesComeFromAFileOrFromTrailingRows) {
  const std::string csv = kPromotionHeader + promotions();
  const std::string trailing = "a,200,,no,\na,201,,yes,\na,202,,no,\na,203,,no,\n";
  const Model model = fit(csv, {{"known", "promo"}}).model;
  const Prediction next = forecast_on(model, csv + trailing);
  EXPECT_THAT(next.table.numbers("prediction"),
              close_to_all({wave(200), wave(201) + 15, wave(202)}, 1.5));
  EXPECT_THAT(next.report.warnings(), IsEmpty());
  const std::string future =
      folder.write("future.csv", "promo;t;id\nno;202;a\nyes;199;a\nno;200;a\nyes;201;a\n");
  EXPECT_EQ(csv_of(forecast_on(model, csv, {{"future", future}})), csv_of(next));
  EXPECT_THAT(ahead(csv + trailing, {{"known", "promo"}}).table.numbers("prediction"),
              close_to_all(next.table.numbers("prediction"), 1));
}

TEST_F(Known, AValueThatIsNotGivenIsNeverGuessed) {
  const std::string csv = kPromotionHeader + promotions();
  const Model model = fit(csv, {{"known", "promo"}}).model;
  const auto error = [&](const std::string& rows, const Options& options = {}) {
    return error_of([&] { forecast_on(model, csv + rows, options); });
  };
  EXPECT_THAT(error(""), AllOf(HasSubstr("'promo' at 200"), HasSubstr("--future")));
  EXPECT_THAT(error("a,200,,no,\na,202,,no,\n"),
              HasSubstr("of 'a' needs the known column 'promo' at 201"));
  EXPECT_THAT(error("a,200,,no,\na,201,,no,\na,202,,,\n"), HasSubstr("at 202"));
  EXPECT_THAT(error("", {{"future", folder.write("f.csv", "id,t\na,200\n")}}),
              HasSubstr("no column 'promo'"));
}

TEST_F(Known, DifferencesAreNotTakenAcrossFiles) {
  const std::string csv = kPromotionHeader + promotions();
  const Model model = fit(csv, {{"known", "weather"}, {"transform", "weather=diff"}}).model;
  const std::string future = folder.write("f.csv", "id,t,weather\na,200,1\na,201,1\na,202,1\n");
  EXPECT_THAT(error_of([&] {
                forecast_on(model, csv, {{"future", future}});
              }),
              HasSubstr("cannot span two files"));
}

TEST_F(Known, RowsFarAheadAreNotTakenForTheNextSteps) {
  const std::string csv = kPromotionHeader + promotions();
  const Model model = fit(csv, {{"known", "promo"}, {"gaps", "skip"}}).model;
  EXPECT_THAT(forecast_on(model, csv + "a,202,,no,\na,203,,no,\na,204,,no,\n").table.text("t"),
              ElementsAre("202", "203", "204"));
  EXPECT_THAT(error_of([&] { forecast_on(model, csv + "a,300,,no,\na,301,,no,\na,302,,no,\n"); }),
              HasSubstr("at 200"));
}

TEST_F(Known, AColumnThatOnlyRowsWithSalesHaveDoesNotGiveThemAway) {
  const std::string csv = "id,t,y,noise\n" + make_rows(900, [](int step, double a, double b) {
                            return a > 0.4 ? fmt::format("a,{},5,{}", step, b) : "";
                          });
  Options options{{"known", "noise"}, {"gaps", "zero"}, {"horizon", "1"}, {"lags", "2"}};
  const Report report = fit(csv, options).report;
  EXPECT_GT(json_of(report)["scores"][0]["rmse"], 2.1);  // Chance allows 2.29.
  EXPECT_THAT(report.warnings(), Contains(HasSubstr("only the past values of 'noise'")));
  EXPECT_THAT(backtest_on(csv, options.set("folds", 2)).report.warnings(),
              Contains(HasSubstr("only the past values")));
}

TEST_F(Known, OtherColumnsGiveOnlyTheirPast) {
  // `weather` at a step tells that step's noise, which a forecast must not see.
  const std::string csv = kPromotionHeader + promotions();
  const Model model = fit(csv, {{"known", "promo"}}).model;
  const auto with_weather = [&](int value) {
    return csv_of(forecast_on(
        model, csv + fmt::format("a,200,,no,{0}\na,201,,no,{0}\na,202,,no,{0}\n", value)));
  };
  EXPECT_EQ(with_weather(1), with_weather(-1));
}

}  // namespace
}  // namespace shoal::test
