// The default forecaster: its nets, seasons, quantiles and bounds.

#include <numeric>

#include "support/default_forecasts.h"

namespace shoal::test {
namespace {

using Mixed = DefaultForecasts;
using testing::Each;

TEST_F(Mixed, ASavedModelFollowsANewLevelAtOnce) {
  const Value level = [](int step) { return (step < 560 ? 100 : 200) + 3 * noise(step); };
  const std::string path = folder.path("m.shoal");
  const auto report = json_of(
      fit(kSeriesHeader + rows("a", 560, level), {{"output", path}, {"pooling", "none"}}).report);
  EXPECT_EQ(report["ids"][0]["members"].size(), 1) << "a long series has a net of its own too";
  EXPECT_THAT(forecast_on(Model::load(path), kSeriesHeader + rows("a", 570, level))
                  .table.numbers("prediction"),
              Each(testing::DoubleNear(200, 15)));
}

TEST_F(Mixed, OnePointAndAnUnseenIdGetForecastsAndQuantiles) {
  const Model model = fit(kSeriesHeader + std::string("a,5,40\n")).model;
  const Prediction next = forecast_on(model, kSeriesHeader + std::string("b,5,700\n"),
                                      {{"quantiles", "0.1,0.9"}, {"strict", "true"}});
  EXPECT_THAT(next.table.numbers("prediction"),
              AllOf(testing::SizeIs(3), Each(testing::DoubleNear(700, 70))));
  EXPECT_THAT(next.table.numbers("q0.1"), Each(AllOf(testing::Ge(0), testing::Lt(690))));
  EXPECT_THAT(next.table.numbers("q0.9"), Each(AllOf(testing::Gt(710), testing::Le(2800))));
}

TEST_F(Mixed, AConstantSeriesIsForecastExactly) {
  EXPECT_THAT(
      predictions(rows("a", 20, [](int) { return 7.25; }) + rows("b", 20, [](int) { return 0; })),
      ElementsAre(7.25, 7.25, 7.25, 0, 0, 0));
}

TEST_F(Mixed, TheCalendarGivesASeasonThatTwoCyclesCouldNotShow) {
  const Value weekly = [](int step) { return (step % 7 == 5 ? 180 : 100) + noise(step); };
  EXPECT_THAT(predictions(rows("a", 14, weekly, true), {{"horizon", "7"}}),
              close_to_all(values_of(weekly, 14, 7), 15));
}

TEST_F(Mixed, ShortSeriesShowTheirSeasonTogether) {
  std::string csv = kSeriesHeader;
  for (int id = 0; id < 40; ++id) {
    csv += rows(std::to_string(id), 10, [id](int step) {
      return std::array{80, 90, 100, 135}[step % 4] + 3 * noise(step, id);
    });
  }
  EXPECT_EQ(json_of(fit(csv).report)["schema"]["targets"][0]["season"], 4);
}

TEST_F(Mixed, ACycleOf1440StepsIsFoundWithoutDates) {
  const Value daily = [](int step) {
    return 100 + 50 * std::sin(step * std::numbers::pi / 720) + 5 * noise(step);
  };
  const auto report =
      json_of(fit(kSeriesHeader + rows("a", 7200, daily), {{"pooling", "none"}, {"horizon", "200"}})
                  .report);
  EXPECT_EQ(report["schema"]["targets"][0]["season"], 1440);
}

TEST_F(Mixed, AWildCellIsNamedAndMovesNothing) {
  const auto with = [](const char* cell) {
    return kSeriesHeader + wave_rows("a", 40) + fmt::format("a,40,{}\n", cell) +
           wave_rows("a", 43, 41);
  };
  const std::vector<double> clean = ahead(with("")).table.numbers("prediction");
  for (const char* cell : {"1000000000", "-9999"}) {
    const Training training = fit(with(cell));
    const Prediction next = forecast_on(training.model, with(cell));
    for (const Report& report : {training.report, next.report})
      EXPECT_THAT(report.warnings(), ElementsAre(HasSubstr(fmt::format("{} at 40", cell))));
    EXPECT_EQ(next.table.numbers("prediction"), clean);
  }
}

TEST_F(Mixed, AHoleInARandomWalkTakesTheValueBeforeIt) {
  std::string csv = kSeriesHeader;
  double value = 1000;
  for (int step = 0; step < 100; ++step) {
    value += step >= 93 ? 10 : noise(step);
    csv += fmt::format("a,{},{}\n", day(step), step == 98 ? "" : fmt::format("{:.2f}", value));
  }
  EXPECT_NEAR(values_on(fit(csv).model, csv).back(), value - 10, 20);
}

TEST_F(Mixed, QuantilesNeverCrossAndFitEachStepsSpread) {
  const Value shop = [](int step) { return step % 7 == 6 ? 0 : 100 + 10 * noise(step); };
  const std::string csv = kSeriesHeader + rows("a", 84, shop, true);
  const std::array names{"q0.001", "q0.1", "q0.45", "q0.5", "q0.9", "q0.999"};
  const Table table = forecast_on(fit(csv, {{"horizon", "7"}}).model, csv,
                                  {{"quantiles", "0.001,0.1,0.45,0.5,0.9,0.999"}})
                          .table;
  for (std::size_t i = 1; i < names.size(); ++i)
    EXPECT_THAT(table.numbers(names[i]),
                testing::Pointwise(testing::Ge(), table.numbers(names[i - 1])));
  EXPECT_EQ(table.numbers("q0.5"), table.numbers("prediction"));
  EXPECT_NEAR(table.numbers("q0.9")[2] - table.numbers("q0.1")[2], 25.6, 9);
  EXPECT_LT(table.numbers("q0.9")[6], 4);
}

TEST_F(Mixed, TheMeanOfRareSalesAddsUpWhereTheirMedianIsZero) {
  std::string csv = kSeriesHeader;
  for (int id = 0; id < 6; ++id)
    csv += rows(std::to_string(id), 70, [id](int step) { return noise(step, id) > 0.84 ? 5 : 0; });
  const Model model = fit(csv).model;
  EXPECT_THAT(forecast_on(model, csv).table.numbers("prediction"), Each(testing::Lt(0.5)));
  const std::vector<double> means =
      forecast_on(model, csv, {{"point", "mean"}}).table.numbers("prediction");
  EXPECT_NEAR(std::accumulate(means.begin(), means.end(), 0.0) / 18, 1, 0.4);
}

TEST_F(Mixed, BoundsHoldForForecastsAndQuantiles) {
  const std::string csv =
      kSeriesHeader + rows("a", 25, [](int step) { return 50 + 2 * step + noise(step); });
  const Model model = fit(csv, {{"ceiling", "101"}, {"quantiles", "0.01,0.99"}}).model;
  const Table kept = forecast_on(model, csv, {{"floor", "100"}}).table;
  EXPECT_THAT(kept.numbers("q0.99"), Each(101));
  EXPECT_EQ(kept.numbers("q0.01").front(), 100);
  EXPECT_GT(forecast_on(model, csv, {{"ceiling", "999"}}).table.numbers("prediction").back(), 102);
  EXPECT_THAT(error_of([&] {
                forecast_on(model, csv, {{"floor", "102"}});
              }),
              HasSubstr("--floor 102 is above --ceiling 101"));
}

TEST_F(Mixed, PercentagesStayAtOrBelow100UnlessTheyHavePassedIt) {
  const auto highest = [&](const std::string& name, const char* sign, int last) {
    std::string csv = "id,t," + name + "\n";
    for (int step = 0; step < 20; ++step)
      csv += fmt::format("a,{},{}{}\n", step, last - 3 * (19 - step), sign);
    return ahead(csv, {{"target", name}}).table.numbers("prediction").back();
  };
  EXPECT_EQ(highest("y", "%", 99), 1);
  EXPECT_EQ(highest("share_pct", "", 99), 100);
  EXPECT_GT(highest("y", "%", 101), 1.05);
  EXPECT_GT(highest("y", "", 99), 105);
}

TEST_F(Mixed, ARunningTotalNeverFalls) {
  const std::string csv =
      kSeriesHeader + rows("a", 60, [](int step) { return 500 + 40 * std::floor(step / 7.0); });
  const Table table =
      forecast_on(fit(csv, {{"horizon", "12"}}).model, csv, {{"quantiles", "0.01"}}).table;
  for (const char* name : {"prediction", "q0.01"}) {
    EXPECT_GE(table.numbers(name).front(), 820);
    EXPECT_TRUE(std::ranges::is_sorted(table.numbers(name)));
  }
}

TEST_F(Mixed, NoiseIsNoWinOverTheMeanOrTheMedian) {
  const Training training =
      fit(kSeriesHeader + rows("a", 400, [](int step) { return noise(step); }));
  EXPECT_THAT(training.report.text(),
              testing::ContainsRegex("than the med?i?an forecast: its MAE"));
  EXPECT_EQ(json_of(training.report)["scores"][0]["beats_baseline"], false);
}

TEST_F(Mixed, ABaselineThatIsBetterIsWhatTheModelForecasts) {
  const Value exact = [](int step) { return 100 + 20 * noise(step % 7); };
  const Training training = fit(kSeriesHeader + rows("a", 140, exact, true));
  EXPECT_EQ(json_of(training.report)["weights"].dump(), R"({"seasonal_naive":1.0})");
  EXPECT_THAT(forecast_on(training.model, kSeriesHeader + rows("a", 140, exact, true))
                  .table.numbers("prediction"),
              close_to_all(values_of(exact, 140, 3), 1e-4));
}

TEST_F(Mixed, APastColumnThatLeadsTheTargetCounts) {
  std::string csv = "id,t,y,x\n";
  for (int step = 0; step < 300; ++step)
    csv += fmt::format("a,{},{:.3f},{:.3f}\n", step, 50 + 10 * noise(step - 1), noise(step));
  const auto report = json_of(fit(csv, {{"horizon", "1"}}).report);
  EXPECT_GT(report["weights"]["own_nets"], 0.9);
  EXPECT_LT(report["scores"][0]["ratio"], 0.5);
}

TEST_F(Mixed, WithNoPoolingASeriesIsForecastAsItIsAlone) {
  const Options options{{"pooling", "none"}, {"season", "6"}, {"quantiles", "0.9"}};
  const Table alone = ahead(kSeriesHeader + wave_rows("a", 50), options).table;
  const Table together = ahead(kSeriesHeader + wave_rows("a", 50) +
                                   rows("b", 50, [](int step) { return noise(step); }),
                               options)
                             .table;
  for (const char* name : {"prediction", "q0.9"})
    EXPECT_EQ(where(together, "id", "a", name), alone.numbers(name));
}

TEST_F(Mixed, AFleetTunesTheNetsAlikeOnAnyThreadsAndGoesOnFromThem) {
  const auto fleet = [](int end) {
    std::string csv = kSeriesHeader;
    for (int id = 0; id < 16; ++id) csv += wave_rows(std::to_string(id), end);
    return csv;
  };
  const std::string path = folder.path("m.shoal");
  const Training training = fit(fleet(44), {{"threads", "1"}, {"output", path}});
  EXPECT_THAT(training.report.text(), HasSubstr("3 mixing nets (shipped, tuned, fresh)"));
  const Table before = forecast_on(Model::load(path), fleet(44)).table;
  EXPECT_THAT(where(before, "id", "3"), close_to_all(values_of(wave, 44, 3), 1));
  EXPECT_EQ(ahead(fleet(44), {{"threads", "3"}}).table.numbers("prediction"),
            before.numbers("prediction"));

  const Training update = fit(fleet(48), {{"init", path}});
  EXPECT_GT(json_of(update.report)["rows"], json_of(training.report)["rows"]);
  const Table after = forecast_on(update.model, fleet(48)).table;
  EXPECT_THAT(where(after, "id", "3"), close_to_all(values_of(wave, 48, 3), 1));
  EXPECT_NE(after.numbers("prediction"),
            forecast_on(training.model, fleet(48)).table.numbers("prediction"));
}

}  // namespace
}  // namespace shoal::test
