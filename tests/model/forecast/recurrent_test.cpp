// Forecasters whose layers go along the steps: of a window, or of the whole series.

#include "base/text.h"
#include "support/forecasts.h"

namespace shoal::test {
namespace {

/// The parameter is --lags.
class RecurrentForecasts : public Forecasts, public testing::WithParamInterface<const char*> {
 protected:
  static Options recurrent(Options options = {}) {
    if (!options.values().contains("net")) options.set("net", "gru:4");
    if (!options.values().contains("epochs")) options.set("epochs", "4");
    return options.set("lags", GetParam());
  }
  static bool is_whole() { return GetParam() == std::string_view("all"); }

  const std::string two_waves_ = kSeriesHeader + wave_rows("a", 120) + wave_rows("b", 90);
};

INSTANTIATE_TEST_SUITE_P(Lags, RecurrentForecasts, testing::Values("12", "all"));

std::string logistic_rows(int count) {
  double x = 0.3;
  return kSeriesHeader + make_rows(count, [&](int step, double, double) {
           return fmt::format("a,{},{:.12g}", step, x = 3.9 * x * (1 - x));
         });
}

TEST_P(RecurrentForecasts, LearnWhatNoAnchorOrSkipGives) {
  const Options options{{"horizon", "1"}, {"season", "1"}, {"net", "gru:12"},
                        {"epochs", "40"}, {"batch", "64"}, {"lr", "0.02"}};
  const auto json = json_of(fit(logistic_rows(800), recurrent(options)).report);
  EXPECT_LT(json["scores"][0]["mae"], 0.08);  // The mean's is 0.26.
}

TEST_P(RecurrentForecasts, KeepNoStateBetweenCallsOrSeriesAndSurviveTheFile) {
  const std::string file = folder.path("m.shoal");
  const Model model =
      fit(two_waves_, recurrent({{"net", "lstm:4,mingru:3"}, {"output", file}})).model;
  const Prediction first = forecast_on(model, two_waves_);
  EXPECT_EQ(csv_of(forecast_on(model, two_waves_)), csv_of(first));
  EXPECT_EQ(csv_of(forecast_on(Model::load(file), two_waves_)), csv_of(first));
  EXPECT_EQ(forecast_on(model, kSeriesHeader + wave_rows("b", 90)).table.numbers("prediction"),
            where(first.table, "id", "b"));
  const auto net = json_of(Model::load(file).info())["ids"][0]["members"][0];
  EXPECT_EQ(net["net"], "lstm:4,mingru:3");
  EXPECT_EQ(net["lags"].dump(), is_whole() ? "\"all\"" : "12");
}

TEST_P(RecurrentForecasts, LaterRowsChangeNoEarlierForecast) {
  const auto rows = [](int count, int changed_from) {
    return "id,t,x,y\n" + make_rows(count, [&](int step, double a, double b) {
             const double factor = step < changed_from ? 1 : -1e3;
             return fmt::format("a,{},{},{}", step, factor * a, factor * (wave(step) + b));
           });
  };
  const Model model = fit(rows(150, 150), recurrent()).model;
  const std::vector<double> same = values_on(model, rows(150, 150));
  const std::vector<double> changed = values_on(model, rows(150, 100));
  for (int row = 30; row <= 100; ++row) EXPECT_EQ(changed[row], same[row]) << row;
  EXPECT_NE(changed[101], same[101]);
  EXPECT_NEAR(forecast_on(model, rows(100, 100)).table.numbers("prediction")[0], same[100], 1e-4);
}

TEST_P(RecurrentForecasts, HeldOutRowsReachNoNetBeforeItIsScored) {
  const auto first_stage = [&](double factor) {
    const std::string rows = make_rows(100, [&](int step, double a, double b) {
      if (step == 90 && factor < 0) return std::string("a,90,1,");
      return fmt::format("a,{},{},{}", step, step < 85 ? a : factor * a,
                         step < 85 ? wave(step) + b : factor * b);
    });
    auto net = json_of(fit("id,t,x,y\n" + rows, recurrent()).model.info())["ids"][0]["members"][0];
    for (auto& point : net["curve"]) point.erase(2);
    return net;
  };
  EXPECT_EQ(first_stage(1), first_stage(-1e4));
}

TEST_P(RecurrentForecasts, HaveTheSameBitsOnOneAndThreeThreads) {
  // A whole series is long enough to be run in chunks.
  const std::string csv =
      kSeriesHeader + wave_rows("a", is_whole() ? 3000 : 500) + wave_rows("b", 70);
  for (const char* pooling : {"none", "shared"}) {
    const auto on = [&](const char* threads) {
      const Options options{{"threads", threads},
                            {"pooling", pooling},
                            {"season", "6"},
                            {"batch", "0"},
                            {"epochs", "2"}};
      return values_on(fit(csv, recurrent(options)).model, csv, {{"threads", threads}});
    };
    EXPECT_THAT(on("3"), testing::Pointwise(testing::NanSensitiveDoubleEq(), on("1")));
  }
}

TEST_P(RecurrentForecasts, UseKnownColumnsAheadBeyondWhatALineGives) {
  const auto row = [](int step, double price, const std::string& y) {
    return fmt::format("a,{},{},{}", step, price, y);
  };
  const std::string csv = "id,t,price,y\n" + make_rows(800, [&](int step, double a, double) {
                            return row(step, a, fmt::format("{}", 10 * std::abs(a)));
                          });
  const Options options{{"known", "price"},      {"horizon", "2"},  {"season", "1"},
                        {"lr", "0.02"},          {"net", "gru:12"}, {"epochs", "40"},
                        {"transform", "y=none"}, {"batch", "64"}};
  const std::string future = folder.write("future.csv", "id,t,price\na,800,-0.9\na,801,0.2\n");
  const Model model = fit(csv, recurrent(options)).model;
  EXPECT_THAT(forecast_on(model, csv, {{"future", future}}).table.numbers("prediction"),
              close_to_all({9, 2}, 1.5));
}

TEST_P(RecurrentForecasts, TrainInEveryWayThatDenseOnesDo) {
  const std::string holed =
      without(two_waves_, [](const std::string& line) { return line.starts_with("a,5"); });
  for (const Options& options : std::vector<Options>{
           {{"pooling", "shared"}},
           {{"pooling", "blend"}},
           {{"loss", "poisson"}, {"epochs", "60"}, {"lr", "0.03"}},
           {{"transform", "y=diff"}, {"ensemble", "2"}},
           {{"optimizer", "ga"}, {"population", "20"}, {"batch", "40"}},
           {{"optimizer", "lbfgs"}},
           {{"net", "conv:4:3:dilation=2,layernorm,dropout:0.1,rnn:4:relu,4"}, {"patience", "2"}},
       }) {
    SCOPED_TRACE(fmt::format("{}", options.values()));
    const std::string file = folder.path("m.shoal");
    const Training training =
        fit(holed, recurrent(options).set("strict", "true").set("output", file));
    const Options levels{{"quantiles", "0.1,0.9"}};
    const Prediction next = forecast_on(Model::load(file), holed, levels);
    EXPECT_EQ(csv_of(next), csv_of(forecast_on(training.model, holed, levels)));
    EXPECT_THAT(where(next.table, "id", "b"), close_to_all({wave(90), wave(91), wave(92)}, 2.5));
    EXPECT_LT(next.table.numbers("q0.1")[0], next.table.numbers("q0.9")[0]);
  }
}

TEST_P(RecurrentForecasts, AreUpdatedEvaluatedAndBacktested) {
  const std::string file = folder.path("m.shoal");
  const Model model = fit(two_waves_, recurrent({{"output", file}})).model;
  const std::string more = kSeriesHeader + wave_rows("a", 160) + wave_rows("c", 80);
  const auto scores = evaluate_on(model, kSeriesHeader + wave_rows("a", 160))["scores"][0];
  EXPECT_LT(scores["mae"], 0.8);
  for (const char* optimizer : {"adam", "pgpe"}) {
    const Model later =
        fit(more, {{"init", file}, {"optimizer", optimizer}, {"epochs", "2"}}).model;
    EXPECT_EQ(json_of(later.info())["ids"][2]["members"][0]["net"], "gru:4");
    EXPECT_THAT(where(forecast_on(later, more).table, "id", "a"),
                close_to_all({wave(160), wave(161), wave(162)}, 1.5));
  }
  EXPECT_LT(json_of(backtest_on(two_waves_, recurrent()).report)["scores"][0]["mae"], 0.9);
}

TEST_F(Forecasts, OnlyAllLagsRememberBeyondAWindow) {
  // A cue is answered 30 steps later.
  double cue = 0;
  const std::string csv =
      "id,t,cue,ask,y\n" + make_rows(2400, [&](int step, double a, double b) {
        if (step % 40 == 0) cue = a > 0 ? 1 : -1;
        const bool asks = step % 40 == 30;
        return fmt::format("a,{},{},{},{}", step, step % 40 == 0 ? cue : 0, step % 40 == 29 ? 1 : 0,
                           (asks ? 5 * cue : 0) + 0.1 * b);
      });
  const auto error = [&](const char* lags) -> double {
    const Options options{{"horizon", "1"}, {"season", "1"},  {"net", "gru:8"}, {"lags", lags},
                          {"loss", "mse"},  {"batch", "200"}, {"epochs", "40"}, {"lr", "0.02"}};
    return json_of(fit(csv, Options(options).set("set", "memory=60")).report)["scores"][0]["rmse"];
  };
  EXPECT_GT(error("4"), 0.7);  // One answer in 40 steps is then a guess: 5 / sqrt(40).
  EXPECT_LT(error("all"), 0.4);
}

TEST_F(Forecasts, WindowsTakeConvolutionsAndBothWaysAndSweepAgainstDenseNets) {
  const std::string csv = logistic_rows(600);
  const std::string file = folder.path("m.shoal");
  for (const std::string net : {"bigru:8", "conv:16:2:relu:padding=same,maxpool:2,16:relu"}) {
    Options options{{"by", "id"},    {"time", "t"},  {"target", "y"}, {"lags", "4"},
                    {"season", "1"}, {"lr", "0.02"}, {"output", file}};
    options.add("sweep", "net=none").add("sweep", "net=" + net);
    const Model model = train(folder.write("d.csv", csv), options).model;
    EXPECT_EQ(json_of(Model::load(file).info())["ids"][0]["members"][0]["sweep"], "net=" + net);
    EXPECT_EQ(csv_of(forecast_on(Model::load(file), csv)), csv_of(forecast_on(model, csv)));
  }
}

TEST_F(Forecasts, AllLagsHaveARecurrentDefaultAndRefuseWhatCannotRunInOrder) {
  const std::string csv = kSeriesHeader + wave_rows("a", 60);
  const Options plain{{"time", "t"}, {"target", "y"}, {"lags", "all"}, {"bptt", "10"}};
  EXPECT_THAT(train(folder.write("d.csv", csv), plain).report.text(),
              HasSubstr("(lstm:32), all lags"));
  // Also where no series is long enough for a net.
  for (const std::string& rows : {csv, kSeriesHeader + wave_rows("a", 3)}) {
    EXPECT_THAT(refusal(rows, {{"lags", "all"}, {"net", "bigru:4"}}), HasSubstr("see the future"));
    EXPECT_THAT(refusal(rows, {{"lags", "all"}, {"net", "8"}}), HasSubstr("a recurrent layer"));
  }
  EXPECT_THAT(refusal(csv, {{"lags", "4"}, {"net", "conv:4:9"}}), HasSubstr("spans 9"));
  EXPECT_THAT(refusal(csv, {{"net", "gru:4"}, {"optimizer", "lm"}, {"loss", "mse"}}),
              HasSubstr("is for dense layers"));
}

}  // namespace
}  // namespace shoal::test
