// --lags all on a table, and recurrent nets on windows.

#include "shoal/convert.h"
#include "shoal/search.h"
#include "support/sequences.h"

namespace shoal::test {
namespace {

using TableSeries = StepJobs;
using testing::DoubleNear;
using testing::Pointwise;

double share_of_baseline(const nlohmann::json& scores) {
  return scores["scores"][0]["rmse"].get<double>() /
         scores["scores"][0]["baseline"]["rmse"].get<double>();
}

TEST_F(TableSeries, LearnsWithItsDefaultsAndScoresTheLatestRowsFromTheStart) {
  const std::string csv = kFadingHeader + fading_rows(400);
  const Options options{{"target", "y"},
                        {"time", "t"},
                        {"horizon", "0"},
                        {"lags", "all"},
                        {"output", folder.path("m.shoal")}};
  const auto json = json_of(train(folder.write("train.csv", csv), options).report);
  EXPECT_LT(share_of_baseline(json), 0.3);
  const Model model = Model::load(folder.path("m.shoal"));
  const auto latest = evaluate_on(model, csv, {{"start", "340"}});
  EXPECT_EQ(latest["rows"], 60);
  EXPECT_EQ(latest["scores"], json["scores"]);
  EXPECT_LT(share_of_baseline(evaluate_on(model, kFadingHeader + fading_rows(200, "", 2))), 0.3);
  EXPECT_THAT(model.info().text(), HasSubstr("all rows up to its own"));
  EXPECT_THAT(error_of([&] { convert(folder.path("m.shoal"), folder.path("m.eg")); }),
              HasSubstr("an EG file cannot hold"));
}

TEST_F(TableSeries, TheStateResetsBetweenCallsAndIds) {
  const std::string header = std::string("id,") + kFadingHeader;
  const std::string a = fading_rows(60, "a,");
  const std::string b = fading_rows(60, "b,");
  const Model model = train_on(header + a + b, series({{"by", "id"}, {"ensemble", "2"}})).model;
  const std::vector<double> first = values_on(model, header + a + b, {{"id", "a"}});
  EXPECT_EQ(values_on(model, header + a + b, {{"id", "a"}}), first);
  EXPECT_EQ(std::vector(first.begin(), first.begin() + 60),
            std::vector(first.begin() + 60, first.end()));
  const Model alone = train_on(header + b, series({{"by", "id"}, {"ensemble", "2"}})).model;
  EXPECT_EQ(values_on(alone, header + b), values_on(model, header + b));
}

TEST_F(TableSeries, NothingLaterReachesAWeightOrAnEarlierPrediction) {
  const std::string early = kFadingHeader + fading_rows(85);
  const auto ending = [&](double x) {
    return early + make_rows(15, [&](int step, double a, double) {
             return fmt::format("{},{},add,{}", 85 + step, x * a, x);
           });
  };
  // With one epoch, the held-out rows have nothing to choose.
  const Options options = series({{"epochs", "1"}, {"net", "conv:4:3,lstm:4"}});
  const Model model = train_on(ending(1), options).model;
  EXPECT_EQ(values_on(train_on(ending(1000), options).model, early), values_on(model, early));
  std::vector<double> longer = values_on(model, ending(1000));
  longer.resize(85);
  EXPECT_EQ(longer, values_on(model, early));
}

TEST_F(TableSeries, RowsWithNoTargetOrNoWeightAreStillInputs) {
  // Every third row has a target, which is the x of the row before.
  const auto rows = [](bool by_weight) {
    double before = 0;
    return "t,x,w,y\n" + make_rows(300, [&](int step, double a, double) {
             const double y = std::exchange(before, a);
             if (step % 3 == 2) return fmt::format("{},{},1,{}", step, a, y);
             return fmt::format("{},{},{}", step, a, by_weight ? "0,99" : ",");
           });
  };
  const Options options = series({{"weight", "w"}, {"epochs", "150"}, {"lr", "0.05"}});
  const Training masked = train_on(rows(false), options);
  EXPECT_EQ(json_of(masked.report)["rows"], 15);
  EXPECT_LT(share_of_baseline(json_of(masked.report)), 0.2);
  EXPECT_THAT(masked.report.warnings(), Contains(HasSubstr("200 rows used only as input")));
  EXPECT_EQ(values_on(train_on(rows(true), options).model, rows(true)),
            values_on(masked.model, rows(true)));
}

TEST_F(TableSeries, TheNextClassComesFromAllEarlierOnesAndNotFromItsOwnRow) {
  const auto rows = [](const std::function<const char*(int, double)>& label) {
    return "t,y,copy\n" + make_rows(200, [&](int step, double a, double) {
             return fmt::format("{0},{1},{1}", step, label(step, a));
           });
  };
  const Options options = series({{"horizon", "1"}, {"epochs", "100"}, {"lr", "0.05"}});
  const std::string cycle = rows([](int step, double) { return step % 4 == 0 ? "rain" : "sun"; });
  const Training training = train_on(cycle, options);
  EXPECT_EQ(json_of(training.report)["scores"][0]["accuracy"], 1);
  EXPECT_THAT(csv_of(training.model.forecast(folder.write("history.csv", cycle))),
              HasSubstr("\n200,rain,"));
  const std::string coin = rows([](int, double a) { return a > 0 ? "up" : "down"; });
  EXPECT_LT(json_of(train_on(coin, options).report)["scores"][0]["accuracy"], 0.8);
}

TEST_F(TableSeries, ALongOneRunsInChunksWithTheSameBitsOnAnyThreads) {
  const std::string csv = kFadingHeader + fading_rows(12'000);
  for (const char* bptt : {"0", "50"}) {
    const auto run = [&](const char* threads) {
      const Options options{{"threads", threads},
                            {"bptt", bptt},
                            {"epochs", "2"},
                            {"net", "lstm:16"},
                            {"output", folder.path(threads)}};
      return train_on(csv, series(options)).report;
    };
    const Report report = run("1");
    EXPECT_EQ(json_of(run("3"))["chunks"], json_of(report)["chunks"]);
    EXPECT_EQ(folder.read("3"), folder.read("1"));
    EXPECT_GT(json_of(report)["chunks"]["sweeps"], json_of(report)["chunks"]["passes"]);
    EXPECT_THAT(report.text(), HasSubstr("sweeps a pass"));
  }
}

TEST_F(TableSeries, EveryOptimizerLowersTheLossAndInitGoesOn) {
  const std::string csv = kFadingHeader + fading_rows(80);
  const auto error_of_job = [&](const Options& options) {
    return json_of(train_on(csv, options).report)["scores"][0]["rmse"].get<double>();
  };
  const Options tiny{{"net", "lstm:2"}, {"validate", "0"}, {"output", folder.path("m.shoal")}};
  const double untrained = error_of_job(series(with({{"epochs", "0"}}, tiny)));
  double error = 0;
  for (const char* name :
       {"sgd", "rprop", "lbfgs", "pso", "ga", "pgpe", "snes", "cmaes", "nelder-mead", "adam"}) {
    error = error_of_job(series(with({{"optimizer", name}, {"epochs", "15"}}, tiny)));
    EXPECT_LT(error, untrained) << name;
  }
  EXPECT_EQ(error_of_job({{"init", folder.path("m.shoal")}, {"epochs", "0"}}), error);
  EXPECT_LT(error_of_job({{"init", folder.path("m.shoal")}, {"bptt", "8"}}), error);
}

TEST_F(TableSeries, BpttAndMemoryReachTheNet) {
  const std::string csv = kFadingHeader + fading_rows(60);
  const auto values = [&](const Options& options) {
    return values_on(train_on(csv, series(with(options, {{"batch", "20"}, {"epochs", "2"}}))).model,
                     csv);
  };
  EXPECT_NE(values({{"bptt", "2"}}), values({{"bptt", "0"}}));
  EXPECT_EQ(values({{"bptt", "20"}}), values({{"bptt", "0"}}));
  EXPECT_NE(values({{"lags", "8"}, {"set", "memory=2"}, {"weight-decay", "0"}}),
            values({{"lags", "8"}, {"weight-decay", "0"}}));
}

TEST_F(TableSeries, InitKeepsTheMemoryAndRefusesBpttForAWindow) {
  const std::string csv = kFadingHeader + fading_rows(60);
  const std::string path = folder.path("m.shoal");
  train_on(csv, series({{"lags", "4"}, {"set", "memory=30"}, {"output", path}}));
  EXPECT_THAT(train_on(csv, {{"init", path}, {"optimizer", "sgd"}}).model.info().text(),
              HasSubstr("memory=30"));
  EXPECT_THAT(train_on(csv, {{"init", path}, {"set", "memory=5"}}).report.warnings(),
              testing::Contains(HasSubstr("keep their own")));
  EXPECT_THAT(refusal_of(csv, {{"init", path}, {"bptt", "5"}}), HasSubstr("--init does not"));
}

TEST_F(TableSeries, ASweepMixesCellsAndOptimizers) {
  const Options options{{"time", "t"},
                        {"horizon", "0"},
                        {"lags", "all"},
                        {"epochs", "3"},
                        {"batch", "16"},
                        {"sweep", "net=rnn:3"},
                        {"sweep", "net=4,mingru:3"},
                        {"sweep", "optimizer=adam"},
                        {"sweep", "optimizer=ga"},
                        {"sweep", "memory=5"}};
  EXPECT_EQ(json_of(train_on(kFadingHeader + fading_rows(80), options).report)["variants"].size(),
            4);
}

TEST_F(TableSeries, WhatCannotWorkIsRefusedWithTheRemedy) {
  const std::string csv = kFadingHeader + fading_rows(30);
  const std::vector<std::pair<Options, std::string>> cases{
      {{{"net", "bigru:4"}}, "would see the future"},
      {{{"net", "8"}}, "needs a recurrent layer"},
      {{{"optimizer", "lm"}}, "use lbfgs"},
      {{{"optimizer", "lbfgs"}, {"bptt", "8"}}, "takes no --bptt"},
      {{{"lags", "4"}, {"bptt", "8"}}, "--lags all"},
      {{{"batch", "4"}, {"bptt", "8"}}, "sooner than --bptt"},
      {{{"optimizer", "ga"}, {"sweep", "bptt=5"}, {"sweep", "bptt=7"}}, "takes no --bptt"},
      {{{"net", "rnn:4"}, {"set", "memory=9"}, {"sweep", "lr=1"}, {"sweep", "lr=2"}}, "no effect"},
      {{{"net", "rnn:4"}, {"set", "memory=9"}}, "no effect"}};
  for (const auto& [options, words] : cases)
    EXPECT_THAT(refusal_of(csv, series(options)), HasSubstr(words));
}

TEST_F(TableSeries, ARecurrentNetAlsoRunsOnAWindowOrAShape) {
  const Options options{{"net", "bilstm:6"}, {"epochs", "30"}, {"lr", "0.03"}};
  EXPECT_LT(share_of_baseline(json_of(
                train_on(kFadingHeader + fading_rows(400), series(with({{"lags", "8"}}, options)))
                    .report)),
            0.6);
  const std::string csv =
      "a0,a1,a2,a3,a4,b0,b1,b2,b3,b4,y\n" + make_rows(200, [](int, double a, double b) {
        return fmt::format("{0},{1},{1},{1},{1},0,0,0,0,{1},{0}", a, b);
      });
  const Report report = train_on(csv, with({{"shape", "2x5"}}, options)).report;
  EXPECT_THAT(report.text(), HasSubstr("sequences of 5, 2 channels first"));
  EXPECT_LT(share_of_baseline(json_of(report)), 0.2);
}

TEST_F(TableSeries, ASearchTakesEachCallsRowsAsOneSeries) {
  const std::vector<float> x{1, 0, 0, -1, 0, 0, 0, 1, 0, -1, 0, 0};
  const std::vector<double> held{1, 1, 1, -1, -1, -1, -1, 1, 1, -1, -1, -1};
  Search search(1, 1, {{"net", "gru:2"}, {"optimizer", "cmaes"}});
  const auto loss = [&](std::span<const float> outputs) {
    double sum = 0;
    for (std::size_t i = 0; i < held.size(); ++i) sum += std::pow(outputs[i] - held[i], 2);
    return sum;
  };
  EXPECT_LT(search.minimize(x, loss, 300, 0.01), 0.01);
  search.best_model().save(folder.path("m.shoal"));
  const Table table = Table().add("x0", std::vector<double>(x.begin(), x.end()));
  EXPECT_THAT(Model::load(folder.path("m.shoal")).predict(table).table.numbers("prediction"),
              Pointwise(DoubleNear(0.1), held));

  std::vector<float> each;
  for (auto count = search.ask(); count > 0; --count) each.insert(each.end(), x.begin(), x.end());
  std::vector<float> shared(each.size());
  std::vector<float> own(each.size());
  search.forward(x, shared);
  search.forward_each(each, own);
  EXPECT_EQ(own, shared);
}

}  // namespace
}  // namespace shoal::test
