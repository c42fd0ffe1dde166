// --horizon 0, and the transforms and losses that tables share with series.

#include "support/forecasts.h"

namespace shoal::test {
namespace {

using Labels = Forecasts;

/// y says whether x was positive two rows before. The rows run backwards in time.
std::string delayed_rows(bool with_target) {
  std::vector<double> x;
  make_rows(600, [&](int, double a, double) { return x.push_back(a), ""; });
  std::string csv = with_target ? "id,t,x,y\n" : "id,t,x\n";
  for (int step = 599; step >= 0; --step) {
    const char* label = step < 2 || step % 50 == 0 ? "," : x[step - 2] > 0 ? ",up" : ",down";
    csv += fmt::format("a,{},{}{}\n", step, x[step], with_target ? label : "");
  }
  return csv;
}

TEST_F(Labels, ComeFromEarlierRowsFeaturesAndNeverFromTargets) {
  const Options options{
      {"horizon", "0"}, {"lags", "4"}, {"epochs", "40"}, {"output", folder.path("m.shoal")}};
  const auto json = json_of(fit(delayed_rows(true), options).report);
  EXPECT_GT(json["scores"][0]["accuracy"], 0.93);
  const Model model = Model::load(folder.path("m.shoal"));
  const Prediction labels = predict_on(model, delayed_rows(false));
  EXPECT_THAT(labels.table.names(), ElementsAre("id", "t", "prediction", "p_down", "p_up"));
  EXPECT_EQ(csv_of(predict_on(model, delayed_rows(true))), csv_of(labels));

  // The validation rows are the latest, and a row's label does not depend on later rows.
  const auto latest = evaluate_on(model, delayed_rows(true), {{"start", "510"}});
  EXPECT_EQ(latest["rows"], json["rows"]);
  EXPECT_EQ(latest["scores"], json["scores"]);
  const std::string earlier = without(delayed_rows(false), [](const std::string& line) {
    return line.starts_with("a,59") && line[4] != ',';
  });
  EXPECT_EQ(where(predict_on(model, earlier).table, "t", "589", "p_up"),
            where(labels.table, "t", "589", "p_up"));
}

TEST_F(Labels, TheNextClassComesFromEarlierClassesAndNeverFromItsOwnRow) {
  const auto rows = [](const std::function<const char*(int, double)>& label) {
    return "id,t,y,copy\n" + make_rows(300, [&](int step, double a, double) {
             return fmt::format("a,{0},{1},{1}", step, label(step, a));
           });
  };
  const std::string cycle = rows([](int step, double) { return step % 3 == 2 ? "rain" : "sun"; });
  const Options options{
      {"horizon", "1"}, {"lags", "3"}, {"epochs", "40"}, {"output", folder.path("m.shoal")}};
  EXPECT_EQ(json_of(fit(cycle, options).report)["scores"][0]["accuracy"], 1);
  const Model model = Model::load(folder.path("m.shoal"));
  EXPECT_THAT(csv_of(forecast_on(model, cycle + "a,300,sun,sun\na,301,sun,sun\n")),
              testing::StartsWith("id,t,prediction,p_rain,p_sun\na,302,rain,"));
  const auto predicted = predict_on(model, cycle).table.text("prediction");
  EXPECT_EQ(predicted.front(), "");
  EXPECT_EQ(predicted.back(), "rain");

  const auto scores_of = [&](const std::string& csv) {
    return json_of(fit(csv, options).report)["scores"][0];
  };
  EXPECT_LT(scores_of(rows([](int, double a) { return a > 0 ? "up" : "down"; }))["accuracy"], 0.7);
  // The baseline knows that spells last: it errs at 2 of the last 45 rows.
  EXPECT_DOUBLE_EQ(scores_of(rows([](int step, double) {
                     return step / 20 % 2 == 0 ? "up" : "down";
                   }))["baseline"]["accuracy"],
                   43.0 / 45);
  EXPECT_THAT(refusal(cycle), HasSubstr("--horizon 1"));
  EXPECT_THAT(refusal(cycle, {{"horizon", "1"}, {"pooling", "blend"}}), HasSubstr("holds classes"));
}

TEST_F(Labels, DifferencesOfAFeatureFollowTheTimeOrder) {
  double level = 0;
  const std::string csv =
      "id,t,x,y\n" + make_rows(300, [&](int step, double a, double) {
        return fmt::format("a,{},{},{}", step, level += 5 + a, step > 0 ? 5 + a : 0);
      });
  const auto json = json_of(fit(csv, {{"horizon", "0"},
                                      {"lags", "1"},
                                      {"transform", "x=diff"},
                                      {"net", "none"},
                                      {"epochs", "100"}})
                                .report);
  EXPECT_LT(json["scores"][0]["rmse"], 0.01);
}

TEST_F(Jobs, TransformsOfATableAreUndoneOnOutput) {
  const std::string csv = "x,y\n" + make_rows(200, [](int, double a, double) {
                            return fmt::format("{},{}", std::exp(3 * a), std::exp(6 * a));
                          });
  const Model model =
      train_on(csv,
               {{"transform", "x=log"}, {"transform", "y=log"}, {"net", "none"}, {"lr", "0.1"}})
          .model;
  EXPECT_THAT(values_on(model, "x\n3\n10\n"), close_to_all({9, 100}, 0.2));
  EXPECT_THAT(refusal_of(csv, {{"transform", "x=diff"}}), HasSubstr("--time"));
}

TEST_F(Jobs, PoissonAndTweedieFitTheMeanOfCounts) {
  const std::string csv = "x,y\n" + make_rows(400, [](int row, double, double) {
                            return row % 2 == 0 ? fmt::format("a,{}", row % 8 == 0 ? 2 : 0)
                                                : fmt::format("b,{}", row % 4 == 1 ? 30 : 10);
                          });
  for (const char* loss : {"poisson", "tweedie"}) {
    const Options options{{"loss", loss},
                          {"validate", "0"},
                          {"net", "none"},
                          {"lr", "0.05"},
                          {"output", folder.path("m.shoal")}};
    train_on(csv, options);
    EXPECT_THAT(values_on(Model::load(folder.path("m.shoal")), "x\na\nb\n"),
                close_to_all({0.5, 20}, 0.1))
        << loss;
  }
  EXPECT_THAT(refusal_of(csv, {{"init", folder.path("m.shoal")}, {"loss", "mse"}}),
              HasSubstr("another meaning"));
}

}  // namespace
}  // namespace shoal::test
