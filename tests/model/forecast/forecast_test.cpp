// train, forecast, predict and eval on series.

#include <random>

#include "base/text.h"
#include "support/forecasts.h"

namespace shoal::test {
namespace {

using testing::Each;
using testing::Not;

std::string series_of(int count, const std::function<double(int, double)>& value,
                      const char* id = "a") {
  return make_rows(count, [&](int step, double noise, double) {
    return fmt::format("{},{},{:.12g}", id, step, value(step, noise));
  });
}

TEST_F(Forecasts, ContinueASeasonThatTheyFindThemselves) {
  const std::string csv = kSeriesHeader + wave_rows("b", 500) + wave_rows("a", 450, 10);
  const Training training = fit(csv, {{"output", folder.path("m.shoal")}});
  const auto json = json_of(training.report);
  EXPECT_EQ(json["schema"]["targets"][0]["season"], 6);
  EXPECT_EQ(json["scores"][0]["beats_baseline"], true);
  EXPECT_THAT(training.report.warnings(), IsEmpty());
  EXPECT_THAT(training.report.text(), HasSubstr("in the latest rows, which were held out"));

  const Prediction next = forecast_on(training.model, csv);
  EXPECT_THAT(next.table.names(), ElementsAre("id", "t", "prediction"));
  EXPECT_THAT(next.table.text("t"), ElementsAre("450", "451", "452", "500", "501", "502"));
  EXPECT_THAT(
      next.table.numbers("prediction"),
      close_to_all({wave(450), wave(451), wave(452), wave(500), wave(501), wave(502)}, 0.8));
  const Model loaded = Model::load(folder.path("m.shoal"));
  EXPECT_EQ(csv_of(forecast_on(loaded, csv)), csv_of(next));
  EXPECT_EQ(json_of(loaded.info())["scores"], json["scores"]);
}

TEST_F(Forecasts, LearnWhatNoAnchorGives) {
  // The logistic map: the next value is a parabola of the last.
  double x = 0.3;
  const std::string csv =
      kSeriesHeader + series_of(1200, [&](int, double) { return x = 3.9 * x * (1 - x); });
  const auto scores =
      json_of(fit(csv, {{"horizon", "1"}, {"lags", "3"}, {"net", "32"}, {"season", "1"}})
                  .report)["scores"][0];
  EXPECT_LT(scores["mae"], 0.08);  // The mean's is 0.26.
}

TEST_F(Forecasts, DependOnNeitherRowOrderThreadsNorOtherSeries) {
  const std::string own = wave_rows("a", 90);
  const auto alone = where(ahead(kSeriesHeader + own).table, "id", "a");
  const std::string other = series_of(
      140, [](int step, double noise) { return 40 * (wave(step) - 20) + noise; }, "b");
  std::vector<std::string> lines = split(own + other + "c,5,1", '\n');
  std::ranges::shuffle(lines, std::mt19937(1));
  const std::string mixed = fmt::format("{}{}\n", kSeriesHeader, fmt::join(lines, "\n"));
  for (const char* threads : {"1", "3"})
    EXPECT_EQ(where(ahead(mixed, {{"threads", threads}}).table, "id", "a"), alone);
}

TEST_F(Forecasts, HeldOutRowsReachNoNetBeforeItIsScored) {
  // Where the training rows agree, so must the first stage's curves and the nets' forms.
  const auto first_stage = [&](double factor) {
    const auto value = [&](int step, double noise) {
      return step < 85 ? wave(step) + noise : factor * noise;
    };
    auto net =
        json_of(fit(kSeriesHeader + series_of(100, value)).model.info())["ids"][0]["members"][0];
    for (auto& point : net["curve"]) point.erase(2);
    return net;
  };
  EXPECT_EQ(first_stage(1), first_stage(-1e4));
}

TEST_F(Forecasts, FollowTrendsAtAnyScale) {
  for (const auto& [level, slope] :
       {std::pair{0.0, 2.0}, {1e9, 1.0}, {1e-20, 1e-22}, {-5e30, -1e29}}) {
    const auto line = [&, level = level, slope = slope](int step) { return level + slope * step; };
    const auto values =
        ahead(kSeriesHeader + series_of(150, [&, slope = slope](int step, double noise) {
                return line(step) + 0.3 * slope * noise;
              }));
    EXPECT_THAT(values.table.numbers("prediction"),
                close_to_all({line(150), line(151), line(152)}, 0.8 * std::abs(slope)))
        << level;
  }
}

TEST_F(Forecasts, ShortConstantAndEmptySeriesGetAStatusAndAMarkedFallback) {
  const std::string csv = kSeriesHeader + wave_rows("long", 90) +
                          "one,7,4\nshort,1,5\nshort,2,6\nnone,1,\n" +
                          series_of(
                              50, [](int, double) { return 14.62; }, "flat");
  const Training training = fit(csv);
  std::vector<std::string> statuses;
  for (const auto ids = json_of(training.report)["ids"]; const auto& id : ids)
    statuses.push_back(id["status"]);
  EXPECT_THAT(statuses,
              ElementsAre("constant", "completed", "too-few-rows", "too-few-rows", "too-few-rows"));
  EXPECT_THAT(training.report.warnings(),
              ElementsAre(AllOf(HasSubstr("'short': 2 steps"), HasSubstr("shipped mixing net"))));

  const Prediction next = forecast_on(training.model, csv);
  EXPECT_THAT(where(next.table, "id", "flat"), close_to_all({14.62, 14.62, 14.62}, 1e-9));
  EXPECT_THAT(where(next.table, "id", "one"), ElementsAre(4, 4, 4));
  EXPECT_THAT(where(next.table, "id", "short"), close_to_all({6, 6, 6}, 1.5));
  EXPECT_THAT(json_of(next.report)["fallbacks"], ElementsAre("one", "short", "none"));
  EXPECT_THAT(next.report.warnings(), Contains(HasSubstr("no history for 1 id ('none')")));
  EXPECT_THAT(refusal(csv, {{"strict", "true"}}), HasSubstr("too few steps"));
  // A history too short for the net that it has is marked too.
  EXPECT_THAT(
      forecast_on(training.model, kSeriesHeader + wave_rows("long", 95, 90)).report.warnings(),
      Contains(HasSubstr("5 steps of history")));
}

TEST_F(Forecasts, AreNegativeOnlyAfterANegativeValue) {
  const auto falling = [&](double first) {
    const auto value = [&](int step, double noise) {
      return step == 0 ? first : std::abs(100 - step + 0.2 * noise);
    };
    return ahead(kSeriesHeader + series_of(100, value),
                 {{"horizon", "8"}, {"quantiles", "0.05"}, {"transform", "none"}})
        .table;
  };
  EXPECT_THAT(falling(100).numbers("prediction"), Each(testing::Ge(0)));
  EXPECT_THAT(falling(100).numbers("q0.05"), Each(testing::Ge(0)));
  EXPECT_LT(falling(-1).numbers("prediction").back(), 0);
}

TEST_F(Forecasts, ClaimNoWinOnRandomWalks) {
  std::string csv = kSeriesHeader;
  for (int id = 0; id < 12; ++id) {
    double level = 100;
    csv += make_rows(
        200,
        [&](int step, double a, double) { return fmt::format("{},{},{}", id, step, level += a); },
        id);
  }
  const Report report = fit(csv, {{"horizon", "1"}}).report;
  EXPECT_EQ(json_of(report)["scores"][0]["beats_baseline"], false);
  EXPECT_THAT(report.text(), AllOf(HasSubstr("the naive forecast"), Not(HasSubstr("beat"))));
  EXPECT_THAT(fit(csv, {{"validate", "0"}}).report.text(),
              AllOf(HasSubstr("flatter"), Not(HasSubstr("beat"))));
}

TEST_F(Forecasts, ClaimNoWinFromOneLuckyDriftThatAllSeriesShare) {
  std::string csv = kSeriesHeader;
  for (int id = 0; id < 40; ++id) {
    double level = 0;
    csv += make_rows(
        100,
        [&](int step, double a, double) {
          return fmt::format("{},{},{}", id, step, level += a + 0.2);
        },
        id);
  }
  const auto scores = json_of(fit(csv, {{"horizon", "10"}}).report)["scores"][0];
  EXPECT_THAT(scores["ratio"].get<double>(), AllOf(testing::Gt(0.8), testing::Lt(0.97)));
  EXPECT_EQ(scores["beats_baseline"], false);
}

TEST_F(Forecasts, EveryTransformIsUndoneOnOutput) {
  const auto growth = [](int step) { return 10 * std::pow(1.01, step); };
  const std::string csv = kSeriesHeader + series_of(150, [&](int step, double noise) {
                            return growth(step) * (1 + 0.002 * noise);
                          });
  for (const char* kind : {"y=none", "y=log", "log1p", "y=diff", "y=logdiff"}) {
    EXPECT_THAT(ahead(csv, {{"transform", kind}}).table.numbers("prediction"),
                close_to_all({growth(150), growth(151), growth(152)}, 0.4))
        << kind;
  }
  EXPECT_THAT(refusal(csv + "a,150,0\n", {{"transform", "y=log"}}),
              AllOf(HasSubstr("line 152"), HasSubstr("log1p")));
  EXPECT_THAT(refusal(csv, {{"transform", "t=log"}}), HasSubstr("'t' is not"));
}

TEST_F(Forecasts, ALogarithmThatWasChosenForThemTakesALaterZero) {
  const std::string csv = kSeriesHeader + series_of(120, [](int step, double noise) {
                            return std::exp(0.03 * step + 0.1 * noise);
                          });
  const Model model = fit(csv).model;
  ASSERT_EQ(json_of(model.info())["ids"][0]["members"][0]["transform"], "log");
  EXPECT_THAT(forecast_on(model, csv + "a,120,0\na,121,-5\n").table.numbers("prediction"),
              Each(testing::Lt(100)));
}

TEST_F(Forecasts, PredictGivesEachRowWhatForecastWouldHaveGivenBeforeIt) {
  const Model model = fit(kSeriesHeader + wave_rows("a", 90)).model;
  const Table table = predict_on(model, kSeriesHeader + wave_rows("a", 100, 50) +
                                            wave_rows("a", 50) + "a,100,\na,101,\n")
                          .table;
  EXPECT_THAT(table.names(), ElementsAre("id", "t", "prediction"));
  EXPECT_EQ(table.text("t").front(), "50");
  for (const int step : {40, 95, 100}) {
    EXPECT_EQ(where(table, "t", std::to_string(step)).front(),
              forecast_on(model, kSeriesHeader + wave_rows("a", step))
                  .table.numbers("prediction")
                  .front());
  }
  EXPECT_TRUE(std::isnan(where(table, "t", "0").front()));
  EXPECT_TRUE(std::isnan(where(table, "t", "101").front()));
}

TEST_F(Forecasts, EvalScoresTheStepsAfterTrainingOrFromStart) {
  const Model model = fit(kSeriesHeader + wave_rows("a", 90)).model;
  const std::string more = kSeriesHeader + wave_rows("a", 100);
  EXPECT_EQ(evaluate_on(model, more)["rows"], 8 * 3);
  EXPECT_THAT(evaluate_on(model, more)["warnings"], IsEmpty());

  const auto last = evaluate_on(model, more, {{"start", "97"}});
  const auto values =
      forecast_on(model, kSeriesHeader + wave_rows("a", 97)).table.numbers("prediction");
  double error = 0;
  for (int h = 0; h < 3; ++h)
    error += std::abs(values[h] - std::stod(split(wave_rows("a", 98 + h, 97 + h), ',')[2])) / 3;
  EXPECT_NEAR(last["scores"][0]["mae"], error, 1e-8);

  const auto seen = evaluate_on(model, kSeriesHeader + wave_rows("a", 90));
  EXPECT_THAT(seen["warnings"].dump(), HasSubstr("trained on"));
  EXPECT_EQ(seen["scores"][0]["beats_baseline"], false);
  EXPECT_THAT(error_of([&] {
                evaluate_on(model, more, {{"start", "500"}});
              }),
              HasSubstr("no step from --start on"));
}

TEST_F(Forecasts, QuantilesAreOrderedAndCoverTheirShare) {
  std::string train_rows = kSeriesHeader;
  std::string all_rows = kSeriesHeader;
  for (const char* id : {"a", "b", "c", "d"}) {
    train_rows += wave_rows(id, 250);
    all_rows += wave_rows(id, 450);
  }
  const Model model = fit(train_rows, {{"quantiles", "0.9,0.1,0.5"}}).model;
  const Table table = forecast_on(model, train_rows).table;
  EXPECT_THAT(table.names(), ElementsAre("id", "t", "prediction", "q0.1", "q0.5", "q0.9"));
  EXPECT_THAT(table.numbers("q0.1"),
              testing::Pointwise(testing::Lt(), table.numbers("prediction")));
  EXPECT_THAT(table.numbers("q0.9"), testing::Pointwise(testing::Gt(), table.numbers("q0.5")));
  EXPECT_NEAR(evaluate_on(model, all_rows)["scores"][0]["coverage"], 0.8, 0.07);
  // The noise is uniform, so a bell whose 80% fit it has a middle that is a little narrow.
  EXPECT_NEAR(evaluate_on(model, all_rows, {{"quantiles", "0.25,0.75"}})["scores"][0]["coverage"],
              0.45, 0.08);
}

TEST_F(Forecasts, SeveralTargetsSeeEachOthersPast) {
  double last = 0;
  const std::string csv = "id,t,y,z\n" + make_rows(500, [&](int step, double a, double) {
                            return fmt::format("a,{},{},{}", step, a, std::exchange(last, a));
                          });
  const Model model = fit(csv, {{"target", "y,z"}, {"horizon", "1"}, {"quantiles", "0.9"}}).model;
  const Table table = forecast_on(model, csv).table;
  EXPECT_THAT(table.names(),
              ElementsAre("id", "t", "prediction_y", "prediction_z", "q0.9_y", "q0.9_z"));
  EXPECT_NEAR(table.numbers("prediction_z").front(), last, 0.2);
  EXPECT_LT(json_of(model.info())["scores"][1]["ratio"], 0.25);
}

TEST_F(Forecasts, EnsemblesSweepsAndWeightsApply) {
  const std::string csv = kSeriesHeader + wave_rows("a", 120);
  EXPECT_EQ(json_of(fit(csv, {{"ensemble", "3"}}).report)["nets"], 3);
  for (const char* pooling : {"none", "shared"}) {
    const auto json =
        json_of(fit(csv, {{"sweep", "lr=5"}, {"sweep", "lr=0.001"}, {"pooling", pooling}}).report);
    EXPECT_EQ((json["shared"].empty() ? json["ids"][0]["members"] : json["shared"])[0]["sweep"],
              "lr=0.001");
  }
  const std::string weighted =
      "id,t,y,w\n" + make_rows(100, [](int step, double a, double) {
        return fmt::format("a,{},{},{}", step, wave(step) + a, step == 99 ? 0 : 2);
      });
  EXPECT_EQ(json_of(fit(weighted, {{"weight", "w"}, {"horizon", "1"}}).report)["rows"], 14);
}

TEST_F(Forecasts, RowsOfNoWeightWidenNoInterval) {
  const std::string csv = "id,t,y,w\n" + make_rows(300, [](int step, double a, double) {
                            return step % 100 < 20 ? fmt::format("a,{},{},0", step, 20 + 9 * a)
                                                   : fmt::format("a,{},{},1", step, 20 + a);
                          });
  EXPECT_LT(ahead(csv, {{"weight", "w"}, {"horizon", "1"}, {"quantiles", "0.95"}})
                .table.numbers("q0.95")
                .front(),
            22);
}

TEST_F(Forecasts, ADivergedNetIsReplacedAndNamed) {
  EXPECT_THAT(refusal(kSeriesHeader + wave_rows("a", 120), {{"lr", "1e9"}, {"optimizer", "sgd"}}),
              AllOf(HasSubstr("diverged"), HasSubstr("'a'")));
}

TEST_F(Forecasts, OptionsThatCouldHaveNoEffectAreRefused) {
  const std::string csv = kSeriesHeader + wave_rows("a", 60);
  EXPECT_THAT(refusal_of(csv, {{"horizon", "2"}}), HasSubstr("--time"));
  EXPECT_THAT(refusal(csv, {{"horizon", "0"}, {"pooling", "blend"}}), HasSubstr("--horizon 0"));
  EXPECT_THAT(refusal(csv, {{"horizon", "100000"}}), HasSubstr("longer than every series"));
  EXPECT_THAT(refusal(csv, {{"loss", "poisson"}, {"transform", "y=diff"}}),
              HasSubstr("at least 0"));
  EXPECT_THAT(refusal(csv + "a,60,-1\n", {{"loss", "tweedie"}}), HasSubstr("line 62"));
  EXPECT_THAT(error_of([&] {
                forecast_on(train_on(csv, {{"epochs", "1"}}).model, csv);
              }),
              HasSubstr("use predict"));
}

}  // namespace
}  // namespace shoal::test
