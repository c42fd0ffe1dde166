// Shared nets, and updates with --init.

#include "support/forecasts.h"

namespace shoal::test {
namespace {

using Pooled = Forecasts;
using Updates = Forecasts;

std::string three_series(int end) {
  return kSeriesHeader + wave_rows("a", end) + wave_rows("b", end) + wave_rows("c", end);
}

TEST_F(Pooled, SharedNetsForecastIdsThatTheyNeverSaw) {
  const std::string stranger = kSeriesHeader + make_rows(60, [](int step, double a, double) {
                                 return fmt::format("new,{},{}", step, 100 * (wave(step) + a));
                               });
  for (const auto& [pooling, nets] : {std::pair{"shared", 1}, {"blend", 9}}) {
    const Training training =
        fit(three_series(80),
            {{"pooling", pooling}, {"epochs", "5"}, {"output", folder.path("m.shoal")}});
    EXPECT_EQ(json_of(training.report)["nets"], nets);
    const Prediction next = forecast_on(Model::load(folder.path("m.shoal")), stranger,
                                        {{"quantiles", "0.9"}, {"strict", "true"}});
    EXPECT_THAT(next.table.numbers("prediction"),
                close_to_all({100 * wave(60), 100 * wave(61), 100 * wave(62)}, 90));
    EXPECT_THAT(next.table.numbers("q0.9"),
                testing::Pointwise(testing::Gt(), next.table.numbers("prediction")));
  }
  const Model own = fit(three_series(80)).model;
  EXPECT_THAT(forecast_on(own, stranger).table.numbers("prediction"),
              close_to_all({100 * wave(60), 100 * wave(61), 100 * wave(62)}, 90));
  EXPECT_EQ(json_of(forecast_on(own, stranger + wave_rows("a", 80)).report)["fallbacks"].dump(),
            R"(["new"])");
}

TEST_F(Pooled, AnUnseenIdIsPredictedWithoutItsLaterRows) {
  const Model model = fit(three_series(80), {{"pooling", "shared"}}).model;
  const auto at_50 = [&](const std::string& later) {
    return values_on(model, kSeriesHeader + wave_rows("new", 50) + later)[50];
  };
  EXPECT_EQ(at_50("new,50,1e6\nnew,51,-5\n"), at_50(wave_rows("new", 70, 50)));
}

TEST_F(Pooled, TheModelDependsOnNeitherThreadsNorTheOrderOfIds) {
  const auto bytes = [&](const std::string& csv, const char* threads) {
    fit(csv, {{"pooling", "blend"},
              {"epochs", "2"},
              {"threads", threads},
              {"output", folder.path("m.shoal")}});
    return folder.read("m.shoal");
  };
  EXPECT_EQ(
      bytes(three_series(70), "1"),
      bytes(kSeriesHeader + wave_rows("c", 70) + wave_rows("a", 70) + wave_rows("b", 70), "3"));
}

TEST_F(Updates, TrainOnlyWhatChangedAndScoreTheNewStepsFirst) {
  const std::string path = folder.path("m.shoal");
  const Model old = fit(three_series(100), {{"output", path}}).model;
  const std::string more =
      kSeriesHeader + wave_rows("a", 112) + wave_rows("b", 100) + wave_rows("new", 90);
  const Training update = fit(more, {{"init", path}});
  EXPECT_THAT(update.report.warnings(), IsEmpty());

  const std::string all = more + wave_rows("c", 100);
  const Table before = forecast_on(old, all).table;
  const Table after = forecast_on(update.model, all).table;
  EXPECT_NE(where(after, "id", "a"), where(before, "id", "a"));
  EXPECT_EQ(where(after, "id", "b"), where(before, "id", "b"));
  EXPECT_EQ(where(after, "id", "c"), where(before, "id", "c"));
  EXPECT_THAT(where(after, "id", "new"), close_to_all({wave(90), wave(91), wave(92)}, 1));

  const auto total_error = [](const nlohmann::json& json) {
    return json["ids"][0]["rows"].get<double>() * json["ids"][0]["scores"][0]["mae"].get<double>();
  };
  EXPECT_NEAR(total_error(json_of(update.report)),
              total_error(json_of(old.info())) + total_error(evaluate_on(old, more)), 1e-9);
}

TEST_F(Updates, KeepANetWhoseHistoryIsNotGiven) {
  const std::string path = folder.path("m.shoal");
  const Model old = fit(three_series(100), {{"output", path}}).model;
  const Training update = fit(kSeriesHeader + wave_rows("a", 103, 100), {{"init", path}});
  EXPECT_THAT(update.report.warnings(), Contains(HasSubstr("earlier rows")));
  EXPECT_EQ(csv_of(forecast_on(update.model, three_series(103))),
            csv_of(forecast_on(old, three_series(103))));
  EXPECT_THAT(refusal(three_series(103), {{"init", path}, {"horizon", "4"}}),
              HasSubstr("--horizon differs"));
}

TEST_F(Updates, LeaveSharedNetsAloneUnlessMostOfTheirSeriesAreGiven) {
  const std::string path = folder.path("m.shoal");
  const Model old = fit(three_series(80), {{"output", path}, {"pooling", "shared"}}).model;
  const Training update = fit(kSeriesHeader + wave_rows("new", 80), {{"init", path}});
  EXPECT_THAT(update.report.warnings(), ElementsAre(HasSubstr("0 of their 3 series")));
  EXPECT_EQ(csv_of(forecast_on(update.model, three_series(80))),
            csv_of(forecast_on(old, three_series(80))));
  EXPECT_EQ(json_of(update.report)["ids"][3]["fallback"], false);
}

TEST_F(Updates, SayWhenTheStepsAreOthers) {
  const std::string path = folder.path("m.shoal");
  const Model old = fit(kSeriesHeader + wave_rows("a", 80), {{"output", path}}).model;
  const std::string sparser = kSeriesHeader + make_rows(80, [](int step, double a, double) {
                                return fmt::format("a,{},{}", 7 * step, a);
                              });
  EXPECT_THAT(fit(sparser, {{"init", path}}).report.warnings(),
              Contains(HasSubstr("steps of 7, not steps of 1")));
  EXPECT_THAT(forecast_on(old, sparser).report.warnings(),
              Contains(HasSubstr("steps of 7, not steps of 1")));
}

TEST_F(Updates, SayWhoseScoresAreFromBeforeTheirFurtherTraining) {
  const std::string path = folder.path("m.shoal");
  fit(three_series(100), {{"output", path}});
  const std::string more = kSeriesHeader + wave_rows("a", 112) + wave_rows("b", 100);
  EXPECT_THAT(fit(more, {{"init", path}, {"epochs", "2"}}).report.warnings(),
              testing::ElementsAre(HasSubstr(
                  "no new step to score the further training on for 1 id ('b': 100 steps)")));
}

TEST_F(Updates, TrainTheNetsThatAStoppedJobNeverBegan) {
  const std::string path = folder.path("m.shoal");
  const Options options =
      usual({{"pooling", "blend"}, {"epochs", "100000000"}, {"threads", "1"}, {"output", path}});
  const auto stop_once_begun = [](const Progress& progress) {
    return !progress.training || progress.rows == 0;
  };
  const auto stopped =
      json_of(train(folder.write("d.csv", three_series(70)), options, stop_once_begun).report);
  ASSERT_EQ(stopped["statuses"]["not-started"], 3);
  const auto json = json_of(
      fit(three_series(70), {{"init", stopped["model"].get<std::string>()}, {"epochs", "2"}})
          .report);
  EXPECT_EQ(json["statuses"]["completed"], 3);
  EXPECT_EQ(json["scored_on"], "validation");
}

TEST_F(Updates, GiveANetToASeriesThatHasGrownAndMoveSharedNets) {
  const std::string path = folder.path("m.shoal");
  for (const char* pooling : {"none", "shared"}) {
    const Model old =
        fit(three_series(80) + wave_rows("young", 4), {{"output", path}, {"pooling", pooling}})
            .model;
    EXPECT_EQ(json_of(old.info())["ids"][3]["fallback"], true);
    const Training update = fit(three_series(90) + wave_rows("young", 70), {{"init", path}});
    EXPECT_EQ(json_of(update.report)["ids"][3]["fallback"], false);
    EXPECT_NE(csv_of(forecast_on(update.model, three_series(90))),
              csv_of(forecast_on(old, three_series(90))));
  }
}

}  // namespace
}  // namespace shoal::test
