#include <cmath>

#include "support/jobs.h"

namespace shoal::test {
namespace {

constexpr std::array kSearches{"pso", "ga", "pgpe", "snes", "cmaes", "nelder-mead"};

class Optimizers : public Jobs {
 protected:
  static std::string curved_rows(int count = 120) {
    return "a,b,y\n" + make_rows(count, [](int, double a, double b) {
             return fmt::format("{},{},{:.7f}", a, b, std::sin(2 * a) + 0.5 * b);
           });
  }
  static Options small(const char* optimizer, int epochs) {
    return Options{{"net", "4:tanh"}, {"optimizer", optimizer}, {"validate", "0"}}.set("epochs",
                                                                                       epochs);
  }
  static double share_of_baseline(const Training& training) {
    const auto score = json_of(training.report)["scores"][0];
    return std::pow(score["rmse"].get<double>() / score["baseline"]["rmse"].get<double>(), 2);
  }
};

TEST_F(Optimizers, ASearchsBestNeverWorsensAndTheSavedWeightsEarnIt) {
  for (const char* optimizer : kSearches) {
    for (const int batch : {0, 40}) {
      if (batch > 0 && optimizer == std::string("nelder-mead")) continue;
      const Training training =
          train_on(curved_rows(), small(optimizer, 47).set("population", 40).set("batch", batch));
      const auto curve = json_of(training.model.info())["ids"][0]["members"][0]["curve"];
      ASSERT_EQ(curve.size(), 47);
      for (std::size_t i = 1; i < curve.size(); ++i) EXPECT_LE(curve[i][1], curve[i - 1][1]);
      // Targets are standardised, so the loss is a share of the baseline's.
      EXPECT_NEAR(curve.back()[1].get<double>(), share_of_baseline(training), 1e-5) << optimizer;
      EXPECT_LT(share_of_baseline(training), 0.2) << optimizer << batch;
    }
  }
}

TEST_F(Optimizers, SecondOrderMethodsFitASmoothFunctionClosely) {
  EXPECT_LT(share_of_baseline(train_on(curved_rows(), small("lbfgs", 300))), 2e-4);
  EXPECT_LT(share_of_baseline(train_on(curved_rows(), small("lm", 60))), 2e-5);
}

TEST_F(Optimizers, WeightDecayGivesTheSecondOrderMethodsRidgeRegression) {
  // Standardised, the loss is (w - 1)^2 + w^2 at a decay of 2, which is least at w = 1/2.
  for (const char* optimizer : {"lbfgs", "lm"}) {
    const Model model = train_on("a,y\n-1,-1\n1,1\n-1,-1\n1,1\n",
                                 small(optimizer, 50).set("net", "none").set("weight-decay", 2))
                            .model;
    EXPECT_NEAR(values_on(model, "a\n1\n")[0], 0.5, 1e-3) << optimizer;
  }
}

TEST_F(Optimizers, AnIdsNetDependsNeitherOnThreadsNorOnOtherIds) {
  const std::string own = fleet_rows("a", 60);
  for (const char* optimizer :
       {"lbfgs", "lm", "pso", "ga", "pgpe", "snes", "cmaes", "nelder-mead"}) {
    Options options = small(optimizer, 8).set("by", "id").set("validate", 0.2).set("ensemble", 2);
    const Model alone = train_on(kFleetHeader + own, options.set("threads", 1)).model;
    const Model among =
        train_on(kFleetHeader + fleet_rows("b", 90, -1) + own, options.set("threads", 3)).model;
    EXPECT_EQ(values_on(alone, kFleetHeader + own), values_on(among, kFleetHeader + own))
        << optimizer;
  }
}

TEST_F(Optimizers, ContinuingNeverLosesWhatATrainedNetHas) {
  const std::string path = folder.path("m.shoal");
  const double before =
      share_of_baseline(train_on(curved_rows(), small("lbfgs", 40).set("output", path)));
  for (const char* optimizer : kSearches) {
    EXPECT_LE(share_of_baseline(train_on(
                  curved_rows(), {{"init", path}, {"optimizer", optimizer}, {"epochs", "3"}})),
              before)
        << optimizer;
  }
}

TEST_F(Optimizers, ALossWithNoGradientContinuesAnyModel) {
  const std::string csv = "a,y\n" + make_rows(60, [](int, double a, double) {
                            return fmt::format("{},{}", a, a > 0 ? "u" : "v");
                          });
  for (const auto& [name, value] : {std::pair{"dropout", "0.1"}, {"optimizer", "lbfgs"}}) {
    train_on(csv, {{name, value}, {"output", folder.path("m.shoal")}});
    const auto info =
        json_of(train(folder.path("train.csv"),
                      {{"init", folder.path("m.shoal")}, {"loss", "error-rate"}, {"epochs", "2"}})
                    .report);
    EXPECT_FALSE(info["options"].contains(name));
  }
}

TEST_F(Optimizers, TheyTrainForecastersToo) {
  const std::string csv = "t,y\n" + make_rows(90, [](int t, double a, double) {
                            return fmt::format("{},{}", t, 5 + std::sin(t) + a / 9);
                          });
  for (const char* optimizer : {"lm", "pgpe", "pso"}) {
    const Model model = train_on(csv, small(optimizer, 10).set("time", "t").set("lags", 4)).model;
    EXPECT_NEAR(model.forecast(folder.path("train.csv")).table.numbers("prediction")[0],
                5 + std::sin(90), 0.8)
        << optimizer;
  }
}

TEST_F(Optimizers, TheErrorRateIsWhatIsMinimisedAndKept) {
  const std::string csv = "a,b,y\n" + make_rows(200, [](int, double a, double b) {
                            return fmt::format("{},{},{}", a, b, a > 0.3 ? "p" : b > 0 ? "q" : "r");
                          });
  const Training training = train_on(csv, {{"loss", "error-rate"},
                                           {"validate", "0"},
                                           {"epochs", "47"},
                                           {"net", "4"},
                                           {"output", folder.path("m.shoal")}});
  const double accuracy =
      evaluate_on(Model::load(folder.path("m.shoal")), csv)["scores"][0]["accuracy"];
  EXPECT_GT(accuracy, 0.9);
  EXPECT_NEAR(
      json_of(training.model.info())["ids"][0]["members"][0]["curve"].back()[1].get<double>(),
      1 - accuracy, 1e-6);
}

TEST_F(Optimizers, TheSharpeRatioIsThatOfThePredictedPositions) {
  std::vector<double> returns;
  const std::string csv =
      "a,y\n" + make_rows(300, [&](int, double a, double b) {
        return fmt::format("{},{}", a, returns.emplace_back(0.002 + 0.01 * (a + b)));
      });
  train_on(csv, small("snes", 40).set("loss", "sharpe").set("output", folder.path("m.shoal")));
  const Model model = Model::load(folder.path("m.shoal"));
  const auto sharpe = [&](const std::vector<double>& positions) {
    double sum = 0;
    double squares = 0;
    for (std::size_t i = 0; i < returns.size(); ++i) {
      EXPECT_LE(std::abs(positions[i]), 1 + 1e-6);
      sum += positions[i] * returns[i];
      squares += std::pow(positions[i] * returns[i], 2);
    }
    return sum / std::sqrt(300 * squares - sum * sum);
  };
  const auto score = evaluate_on(model, csv)["scores"][0];
  EXPECT_NEAR(score["sharpe"].get<double>(), sharpe(values_on(model, csv)), 1e-6);
  EXPECT_NEAR(score["baseline"]["sharpe"].get<double>(), sharpe(std::vector(300, 1.0)), 1e-6);
  EXPECT_GT(score["sharpe"], 0.7);
  EXPECT_NEAR(json_of(model.info())["ids"][0]["members"][0]["curve"].back()[1].get<double>(),
              -score["sharpe"].get<double>(), 1e-4);
  EXPECT_THAT(refusal_of(csv, {{"init", folder.path("m.shoal")}, {"loss", "mse"}}),
              HasSubstr("another meaning"));
}

TEST_F(Optimizers, ASearchWithNoValidCandidateSaysSo) {
  // Each layer multiplies by about the position bound, so every output overflows.
  std::string net = "8:linear";
  for (int layer = 0; layer < 12; ++layer) net += ",8:linear";
  const std::string path = folder.path("big.eg");
  train_on(curved_rows(), small("adam", 0).set("net", net).set("output", path));
  std::string text = folder.read("big.eg");
  const std::size_t first = text.find("\nweights=") + 9;
  const std::size_t last = text.find('\n', first);
  const auto count = std::count(text.data() + first, text.data() + last, ',') + 1;
  text.replace(first, last - first, fmt::format("{}", fmt::join(std::vector(count, 10000), ",")));
  folder.write("big.eg", text);
  for (const char* optimizer : {"pgpe", "cmaes"}) {
    EXPECT_THAT(
        refusal_of(curved_rows(),
                   {{"init", path}, {"optimizer", optimizer}, {"epochs", "3"}, {"strict", "true"}}),
        HasSubstr("no candidate had a finite loss"));
  }
}

TEST_F(Optimizers, WhatCouldHaveNoEffectIsRefusedWithWhatWouldWork) {
  const std::vector<std::pair<Options, std::string>> cases{
      {{{"population", "20"}}, "which is for pso, ga"},
      {{{"optimizer", "ga"}, {"async", "true"}}, "which is for adam, sgd, pso"},
      {{{"optimizer", "pso"}, {"async", "true"}, {"batch", "8"}}, "leave out --batch"},
      {{{"optimizer", "lbfgs"}, {"dropout", "0.1"}}, "which is for adam, sgd"},
      {{{"optimizer", "snes"}, {"lr", "0.1"}}, "takes no --lr"},
      {{{"optimizer", "lm"}, {"loss", "mae"}}, "use lbfgs"},
      {{{"optimizer", "adam"}, {"loss", "sharpe"}}, "has no gradient"},
      {{{"loss", "sharpe"}, {"time", "a"}}, "--horizon 0"},
      {{{"sweep", "loss=sharpe"}, {"sweep", "loss=mse"}}, "cannot compare"},
      {{{"stop-at", "-1"}, {"seed", "1"}}, "never below 0"},
      {{{"optimizer", "lm"}, {"net", "2000,2000"}}, "GB of memory"}};
  for (const auto& [options, words] : cases)
    EXPECT_THAT(refusal_of(curved_rows(), options), HasSubstr(words));
}

}  // namespace
}  // namespace shoal::test
