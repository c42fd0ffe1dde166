#include "base/text.h"
#include "support/forecasts.h"

namespace shoal::test {
namespace {

using Backtests = Forecasts;

TEST_F(Backtests, AFoldIsWhatTrainAndForecastGiveOnTheRowsBeforeIt) {
  const Backtest result = backtest_on(kSeriesHeader + wave_rows("a", 100) + wave_rows("b", 80),
                                      {{"folds", "2"}, {"step", "5"}, {"quantiles", "0.2"}});
  EXPECT_THAT(result.forecasts.names(),
              ElementsAre("id", "t", "cutoff", "y", "prediction", "q0.2"));
  EXPECT_THAT(result.forecasts.text("t"),
              ElementsAre("92", "93", "94", "97", "98", "99", "72", "73", "74", "77", "78", "79"));
  const Table alone =
      ahead(kSeriesHeader + wave_rows("a", 92) + wave_rows("b", 72), {{"quantiles", "0.2"}}).table;
  EXPECT_EQ(where(result.forecasts, "cutoff", "91"), where(alone, "id", "a"));
  EXPECT_EQ(where(result.forecasts, "cutoff", "71", "q0.2"), where(alone, "id", "b", "q0.2"));
}

TEST_F(Backtests, ChangingLaterRowsNeverChangesAnEarlierFold) {
  // Later rows get a new scale, sign, category and season, and lose values.
  const auto rows = [](bool changed) {
    std::string csv = "id,t,y,x,kind,size\n";
    for (const int id : {1, 2, 3}) {
      csv += make_rows(
          110,
          [&](int step, double a, double b) {
            if (changed && step > 79)
              return fmt::format("{},{},{},{},new{},{}", id, day(step), step % 2 * -1e6,
                                 step % 3 == 0 ? "" : "1e4", step % 2, step);
            return fmt::format("{},{},{},{},{},{}", id, day(step), wave(step) + a, b,
                               b > 0 ? "up" : "down", id);
          },
          id);
    }
    return csv;
  };
  for (const char* pooling : {"none", "shared", "blend"}) {
    const Options options{{"pooling", pooling},
                          {"folds", "2"},
                          {"step", "27"},
                          {"quantiles", "0.9"},
                          {"epochs", "2"}};
    const Table before = backtest_on(rows(false), options).forecasts;
    const Table after = backtest_on(rows(true), options).forecasts;
    ASSERT_EQ(where(before, "cutoff", day(79)).size(), 9);
    for (const char* column : {"prediction", "q0.9"})
      EXPECT_EQ(where(after, "cutoff", day(79), column), where(before, "cutoff", day(79), column))
          << pooling;
    EXPECT_NE(where(after, "cutoff", day(106)), where(before, "cutoff", day(106)));
  }
}

TEST_F(Backtests, ScoresFollowTheirDefinitions) {
  // The seasonal naive forecast is 4, 0 for 6, 0 and 2, 1 for 0, 5.
  const std::string csv =
      std::string(kSeriesHeader) +
      "a,1,1\na,2,2\na,3,4\na,4,0\na,5,6\na,6,0\nb,1,1\nb,2,1\nb,3,2\nb,4,1\nb,5,0\nb,6,5\n";
  const auto scores = json_of(
      backtest_on(csv, {{"horizon", "2"}, {"season", "2"}, {"folds", "1"}}).report)["scores"][0];
  const auto& seasonal = scores["seasonal_naive"];
  EXPECT_DOUBLE_EQ(seasonal["mae"], 2);
  EXPECT_DOUBLE_EQ(seasonal["rmse"], std::sqrt(6.0));
  EXPECT_DOUBLE_EQ(seasonal["wape"], 800.0 / 11);
  EXPECT_DOUBLE_EQ(seasonal["bias"], -1);
  EXPECT_DOUBLE_EQ(seasonal["smape"], (40 + 0 + 200 + 800.0 / 6) / 4);
  EXPECT_DOUBLE_EQ(seasonal["mase"], (1 / 2.5 + 3 / 0.5) / 2);
  EXPECT_DOUBLE_EQ(scores["mean"]["bias"], (2 * 1.75 + 2 * 1.25 - 11) / 4);
  EXPECT_DOUBLE_EQ(scores["median"]["bias"], (2 * 1.5 + 2 * 1 - 11) / 4);
  EXPECT_EQ(scores["naive"]["mae"], 11.0 / 4);
  EXPECT_EQ(scores["beats_baseline"], false);
}

TEST_F(Backtests, EveryScoreIsDefinedAtZero) {
  const auto scores_of = [&](const char* rows) {
    return json_of(
        backtest_on(std::string(kSeriesHeader) + rows, {{"horizon", "1"}, {"folds", "1"}})
            .report)["scores"][0];
  };
  for (const char* metric : {"mae", "rmse", "wape", "bias", "smape", "mase"})
    EXPECT_EQ(scores_of("a,1,0\na,2,0\na,3,0\n")[metric], 0) << metric;
  EXPECT_EQ(scores_of("a,1,0\na,2,0\na,3,3\n")["mase"], 3);
  EXPECT_EQ(scores_of("a,1,4\na,2,4\na,3,0\n")["mase"], 1);
  EXPECT_EQ(scores_of("a,1,4\na,2,4\na,3,0\n")["wape"], 100);
}

TEST_F(Backtests, CoverageCountsTheRowsBetweenTheQuantiles) {
  const Backtest result = backtest_on(kSeriesHeader + wave_rows("a", 120),
                                      {{"quantiles", "0.25,0.75"}, {"folds", "5"}});
  const auto truth = result.forecasts.numbers("y");
  double inside = 0;
  for (std::size_t i = 0; i < truth.size(); ++i)
    inside += result.forecasts.numbers("q0.25")[i] <= truth[i] &&
                      truth[i] <= result.forecasts.numbers("q0.75")[i]
                  ? 1
                  : 0;
  EXPECT_DOUBLE_EQ(json_of(result.report)["scores"][0]["coverage"], inside / 15);
  EXPECT_THAT(result.report.text(), HasSubstr("50% interval"));
}

TEST_F(Backtests, StartCutsAllSeriesAtTheSameTimes) {
  const std::string csv =
      kSeriesHeader + wave_rows("a", 100) + wave_rows("ended", 60) + wave_rows("late", 100, 93);
  const Backtest result = backtest_on(csv, {{"start", "91"}});
  const auto json = json_of(result.report);
  ASSERT_EQ(json["folds"].size(), 3);
  EXPECT_EQ(json["folds"][0]["last_cutoff"], "90");
  EXPECT_EQ(result.forecasts.rows(), 9 + 6);
  EXPECT_THAT(result.report.warnings(),
              AllOf(Contains(HasSubstr("'ended'")), Contains(HasSubstr("'late'"))));
  EXPECT_THAT(error_of([&] {
                backtest_on(csv, {{"start", "0"}});
              }),
              HasSubstr("after the first time"));
  EXPECT_THAT(error_of([&] { backtest_on(csv, {{"folds", "40"}}); }), HasSubstr("fewer --folds"));
}

TEST_F(Backtests, SeriesThatShareNetsAndAClockAreCutTogether) {
  const auto run = [&](int first) {
    return backtest_on(kSeriesHeader + wave_rows("a", 100, first) + wave_rows("b", 98, first),
                       {{"pooling", "shared"}, {"folds", "1"}});
  };
  EXPECT_THAT(run(20).forecasts.text("cutoff"), testing::Each("96"));
  EXPECT_THAT(run(1).report.warnings(), ElementsAre(HasSubstr("its own steps")));
}

TEST_F(Backtests, SeriesOutOfPhaseAreCutAWholeHorizonBack) {
  std::string csv = kSeriesHeader;
  for (const int phase : {2, 4, 6})
    csv += make_rows(60, [&](int step, double a, double) {
      return fmt::format("{},{},{}", phase, 10 * step + phase, a);
    });
  EXPECT_EQ(json_of(backtest_on(csv, {{"pooling", "shared"}, {"folds", "2"}, {"epochs", "1"}})
                        .report)["rows"],
            3 * 2 * 3);
}

TEST_F(Backtests, LaterSeriesWithAFinerStepChangeNoEarlierFold) {
  const auto rows = [](const char* id, int first, int stride) {
    return make_rows(60, [&](int step, double a, double) {
      return fmt::format("{},{},{}", id, day(first + stride * step), 9 + a);
    });
  };
  const Options options{{"gaps", "zero"}, {"start", day(280)}, {"folds", "1"}};
  const std::string weekly = kSeriesHeader + rows("a", 0, 7);
  EXPECT_EQ(backtest_on(weekly + rows("b", 370, 1), options).forecasts.numbers("prediction"),
            backtest_on(weekly, options).forecasts.numbers("prediction"));
}

TEST_F(Backtests, AnInterruptionWritesNoForecasts) {
  const Options options = usual({{"output", folder.path("out.csv")}, {"epochs", "100000000"}});
  const auto stop = [](const Progress& progress) { return !progress.training; };
  EXPECT_THAT(error_of([&] {
                backtest(folder.write("d.csv", kSeriesHeader + wave_rows("a", 100)), options, stop);
              }),
              HasSubstr("interrupted"));
  EXPECT_THAT(folder.names(), testing::Not(Contains("out.csv")));
}

}  // namespace
}  // namespace shoal::test
