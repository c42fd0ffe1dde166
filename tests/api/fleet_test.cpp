#include <cmath>

#include "base/text.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

class Fleets : public Jobs {
 protected:
  /// The bytes of the model file.
  std::string file_of(const std::string& rows, Options options) {
    train_on(kFleetHeader + rows, options.set("by", "id").set("output", folder.path("m.shoal")));
    return folder.read("m.shoal");
  }

  const std::string north = fleet_rows("north", 150, 3, 1);
  const std::string south = fleet_rows("south", 61, -3, 2);
};

TEST_F(Fleets, EachIdLearnsItsOwnRuleAndRowsComeBackInOrder) {
  const Model model = train_on(kFleetHeader + fleet_rows("007", 200, 3) + fleet_rows("7", 150, -3) +
                                   fleet_rows("NA", 170, 0),
                               {{"by", "id"}})
                          .model;
  const Table table = predict_on(model, "b,a,id\n0,0.5,7\n0,0.5,NA\n0,0.5,007\n0,-0.5,7\n").table;
  EXPECT_THAT(table.names(), ElementsAre("id", "prediction"));
  EXPECT_THAT(table.text("id"), ElementsAre("7", "NA", "007", "7"));
  EXPECT_THAT(table.numbers("prediction"),
              testing::Pointwise(testing::DoubleNear(0.15), {-1.5, 0.0, 1.5, 1.5}));
}

TEST_F(Fleets, InterleavedRowsGiveTheSameFileAsGroupedOnes) {
  const auto first = split(north, '\n');
  const auto second = split(south, '\n');
  std::string mixed;
  for (std::size_t i = 0; i < first.size(); ++i)
    mixed += (i < second.size() ? second[i] : "") + '\n' + first[i] + '\n';
  EXPECT_EQ(file_of(mixed, {}), file_of(north + south, {}));
}

TEST_F(Fleets, AnyNumberOfThreadsGivesTheSameFile) {
  const std::string rows = fleet_rows("giant", 3000) + north + south;
  for (Options options : {Options{{"net", "64,64"},
                                  {"batch", "500"},
                                  {"dropout", "0.1"},
                                  {"epochs", "3"},
                                  {"ensemble", "2"}},
                          Options{{"net", "64,64"},
                                  {"optimizer", "rprop"},
                                  {"epochs", "3"},
                                  {"sweep", "lr=0.1"},
                                  {"sweep", "lr=0.01"}}}) {
    const std::string alone = file_of(rows, options.set("threads", 1));
    for (const int threads : {2, 5})
      EXPECT_EQ(file_of(rows, options.set("threads", threads)), alone);
  }
}

TEST_F(Fleets, ANetIsTheSameWhateverOtherIdsJoinTheFile) {
  const Options options{{"by", "id"}, {"features", "a,b"}, {"target", "y"}, {"net", "8"}};
  const auto with = [&](const std::string& others) {
    return values_on(train(folder.write("t.csv", kFleetHeader + others + south), options).model,
                     kFleetHeader + south);
  };
  EXPECT_EQ(with(fleet_rows("huge", 700, 1e9) + "tiny,1,1,1\n"), with(""));
}

TEST_F(Fleets, EachIdHasItsOwnSeedAndLengthOfTraining) {
  const Training training =
      train(folder.write("t.csv", kFleetHeader + fleet_rows("a", 50) + fleet_rows("b", 50) +
                                      fleet_rows("c", 2000)),
            {{"by", "id"}, {"target", "y"}, {"net", "4"}, {"validate", "0"}});
  const auto values = values_on(training.model, "id,a,b\na,0.3,0.3\nb,0.3,0.3\n");
  EXPECT_NE(values[0], values[1]);
  const auto ids = json_of(training.report)["ids"];
  EXPECT_GT(ids[0]["members"][0]["epochs"], ids[2]["members"][0]["epochs"]);
}

TEST_F(Fleets, AnIdWithTooFewRowsGetsAStatusAndNoPrediction) {
  const std::string csv =
      kFleetHeader + north + fleet_rows("short", 2) + "unlabelled,1,1,\n" + fleet_rows("small", 10);
  const Training training = train_on(csv, {{"by", "id"}});
  const auto ids = json_of(training.model.info())["ids"];
  EXPECT_EQ(ids[1]["status"], "too-few-rows");
  EXPECT_EQ(ids[2]["validation_rows"], 0);
  EXPECT_EQ(ids[3]["status"], "too-few-rows");
  EXPECT_THAT(training.report.warnings(),
              AllOf(Contains(HasSubstr("'short': 2 rows; 'unlabelled': 0 rows")),
                    Contains(HasSubstr("hold any out for 1 id ('small'"))));
  EXPECT_EQ(json_of(training.report)["rows"], ids[0]["validation_rows"]);

  const std::string rows = "id,a,b\nshort,0,0\nnorth,0,0\nnew,0,0\n";
  const Prediction prediction = predict_on(training.model, rows);
  EXPECT_THAT(csv_of(prediction), AllOf(HasSubstr("\nshort,\nnorth,"), HasSubstr("\nnew,\n")));
  EXPECT_THAT(prediction.report.warnings(),
              ElementsAre(AllOf(HasSubstr("2 rows"), HasSubstr("'new'"), HasSubstr("'short'"))));
  EXPECT_THROW(predict_on(training.model, rows, {{"strict", "true"}}), Error);
  EXPECT_THROW(predict_on(training.model, "id,a,b\nnew,0,0\n"), Error);
  EXPECT_THAT(refusal_of(csv, {{"by", "id"}, {"strict", "true"}}), HasSubstr("too few rows"));
}

TEST_F(Fleets, ANetThatDivergesIsNamedAndHarmsNoOther) {
  // At this rate, plain descent is unstable just where the two inputs are alike.
  const std::string twins =
      make_rows(100, [](int, double a, double) { return fmt::format("twins,{0},{0},{0}", a); });
  const Options options{
      {"by", "id"},   {"net", "none"}, {"optimizer", "sgd"},     {"set", "momentum=0"},
      {"lr", "0.75"}, {"batch", "0"},  {"schedule", "constant"}, {"patience", "0"}};
  const Training training = train_on(kFleetHeader + north + twins, options);
  EXPECT_THAT(training.report.warnings(),
              Contains(AllOf(HasSubstr("diverged for 1 id ('twins': in epoch"),
                             HasSubstr("kept its weights of epoch"))));
  EXPECT_TRUE(std::isfinite(values_on(training.model, "id,a,b\ntwins,1,1\n")[0]));
  EXPECT_EQ(values_on(training.model, kFleetHeader + north),
            values_on(train_on(kFleetHeader + north, options).model, kFleetHeader + north));
  EXPECT_THAT(refusal_of(kFleetHeader + north, {{"optimizer", "sgd"}, {"lr", "1e20"}}),
              HasSubstr("no net was trained: training diverged"));
}

TEST_F(Fleets, SeveralColumnsMakeOneIdAndIdPicksANet) {
  const Model model =
      train_on("s,id,a,b,y\n" + fleet_rows("\"x,y\",z", 150, 3) + fleet_rows("x,\"y,z\"", 150, -3),
               {{"by", "s,id"}})
          .model;
  const Table table = predict_on(model, "a,b\n0.5,0\n", {{"id", "x,\"y,z\""}}).table;
  EXPECT_THAT(table.text("id"), ElementsAre("y,z"));
  EXPECT_NEAR(table.numbers("prediction")[0], -1.5, 0.15);
  EXPECT_EQ(json_of(model.info({{"id", "\"x,y\",z"}}))["ids"].size(), 1);
  EXPECT_THAT(error_of([&] { predict_on(model, "a,b\n0,0\n"); }), HasSubstr("--id"));
  EXPECT_THAT(error_of([&] { model.info({{"id", "q"}}); }), HasSubstr("no id 'q'"));
}

TEST_F(Fleets, EvalScoresEachIdAndAllTogetherAsThePredictionsDo) {
  const Training training =
      train_on(kFleetHeader + north + south, {{"by", "id"}, {"validate", "0"}, {"epochs", "5"}});
  EXPECT_EQ(evaluate_on(training.model, kFleetHeader + north + south)["scores"],
            json_of(training.report)["scores"]);
  const std::string rows = "id,a,b,y\nsouth,0,0,2\nnorth,1,0,-1\nsouth,0,1,5\n";
  const auto p = values_on(training.model, rows);
  const auto result = evaluate_on(training.model, rows);
  EXPECT_NEAR(result["ids"][0]["scores"][0]["mae"], std::abs(p[1] + 1), 1e-9);
  EXPECT_NEAR(result["scores"][0]["rmse"], std::hypot(p[0] - 2, p[1] + 1, p[2] - 5) / std::sqrt(3),
              1e-9);
}

TEST_F(Fleets, AnEnsembleAveragesNetsThatDiffer) {
  const auto error = [&](int nets) {
    const Model model =
        train_on(kFleetHeader + north,
                 {{"ensemble", std::to_string(nets)}, {"epochs", "0"}, {"validate", "0"}})
            .model;
    const auto score = evaluate_on(model, kFleetHeader + north)["scores"][0];
    return std::abs(score["rmse"].get<double>() / score["baseline"]["rmse"].get<double>() - 1);
  };
  // Untrained nets are noise around the baseline, which the mean of many loses.
  EXPECT_LT(error(400), 0.02);
  EXPECT_GT(error(1), 0.02);
}

TEST_F(Fleets, ASweepKeepsEachIdsBestAndEqualsTrainingThatPointAlone) {
  const std::string curved = make_rows(200, [](int, double a, double b) {
    return fmt::format("curved,{},{},{}", a, b, std::abs(a));
  });
  const std::string csv = kFleetHeader + curved + north;
  const Training training = train_on(csv, {{"by", "id"},
                                           {"sweep", "net=none"},
                                           {"sweep", "net=8"},
                                           {"sweep", "lr=0.05"},
                                           {"sweep", "lr=1e12"},
                                           {"output", folder.path("m.shoal")}});
  const auto info = json_of(training.report);
  EXPECT_EQ(info["variants"][info["ids"][0]["variant"].get<int>()]["sweep"], "lr=0.05 net=8");
  EXPECT_EQ(info["variants"][info["ids"][1]["variant"].get<int>()]["sweep"], "lr=0.05 net=none");
  EXPECT_EQ(values_on(Model::load(folder.path("m.shoal")), kFleetHeader + curved),
            values_on(train_on(csv, {{"by", "id"}, {"net", "8"}, {"lr", "0.05"}}).model,
                      kFleetHeader + curved));
}

TEST_F(Fleets, MaxTimeStopsWithTheBestSoFar) {
  const Training training = train_on(kFleetHeader + north + south, {{"by", "id"},
                                                                    {"threads", "1"},
                                                                    {"epochs", "1000000000"},
                                                                    {"patience", "0"},
                                                                    {"max-time", "1"}});
  EXPECT_FALSE(training.interrupted);
  EXPECT_EQ(json_of(training.report)["statuses"],
            (nlohmann::json{{"out-of-time", 1}, {"not-started", 1}}));
}

TEST_F(Fleets, ASweepThatRunsOutOfTimeSaysSo) {
  const Training training = train_on(kFleetHeader + north, {{"threads", "1"},
                                                            {"net", "4"},
                                                            {"sweep", "batch=8"},
                                                            {"sweep", "batch=1"},
                                                            {"epochs", "1000000000"},
                                                            {"patience", "0"},
                                                            {"stop-at", "0.5"},
                                                            {"sweep", "lr=0.01"},
                                                            {"sweep", "lr=1e-30"},
                                                            {"max-time", "1"}});
  EXPECT_EQ(json_of(training.report)["ids"][0]["status"], "out-of-time");
  EXPECT_THAT(training.report.warnings(), ElementsAre(HasSubstr("--max-time ended training")));
}

}  // namespace
}  // namespace shoal::test
