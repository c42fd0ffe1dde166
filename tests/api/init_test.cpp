#include "support/jobs.h"

namespace shoal::test {
namespace {

class Init : public Jobs {
 protected:
  Training first(const std::string& rows, Options options = {}) {
    return train_on(kFleetHeader + rows,
                    options.set("by", "id").set("output", folder.path("m.shoal")));
  }
  Training next(const std::string& rows, Options options = {}) {
    return train_on(kFleetHeader + rows, options.set("init", folder.path("m.shoal")));
  }
  std::vector<double> values(const Training& training, const std::string& rows) {
    return values_on(training.model, kFleetHeader + rows);
  }
  static double rmse(const Training& training) {
    return json_of(training.report)["scores"][0]["rmse"];
  }

  const std::string north = fleet_rows("north", 150, 3, 1);
  const std::string south = fleet_rows("south", 100, -3, 2);
};

TEST_F(Init, KeepsAbsentIdsContinuesPresentOnesAndAddsNewOnes) {
  const Options options{
      {"epochs", "4"}, {"net", "6:tanh"}, {"lr", "0.02"}, {"seed", "3"}, {"ensemble", "2"}};
  const std::string east = fleet_rows("east", 80);
  const auto east_alone = values(first(east, options), east);
  const Training before = first(north + south, options);
  const Training after = next(east + south);
  EXPECT_EQ(values(after, north), values(before, north));
  EXPECT_EQ(values(after, east), east_alone);
  EXPECT_LT(json_of(after.report)["ids"][2]["scores"][0]["rmse"],
            json_of(before.report)["ids"][1]["scores"][0]["rmse"]);
}

TEST_F(Init, StartsFromTheModelsWeightsAndScales) {
  const Training before = first(north);
  EXPECT_EQ(values(next(fleet_rows("north", 50, 40, 7), {{"epochs", "0"}}), north),
            values(before, north));
  EXPECT_EQ(rmse(next(north, {{"lr", "30"}, {"epochs", "2"}})), rmse(before));
}

TEST_F(Init, SaysWhenValidationRowsMayHaveBeenTrainedOn) {
  first(north);
  const auto doubted = [&](const std::string& rows, const Options& options) {
    const Training training = next(rows, options);
    const bool labelled = training.report.text().find("may have trained on") != std::string::npos;
    EXPECT_EQ(training.report.warnings().size(), labelled ? 1 : 0);
    return labelled;
  };
  const std::string more = fleet_rows("north", 40, 3, 9);
  EXPECT_FALSE(doubted(north + more, {}));
  EXPECT_TRUE(doubted(more + north, {}));
  EXPECT_TRUE(doubted(north, {{"seed", "1"}}));
  EXPECT_TRUE(doubted(north, {{"validate", "0.5"}, {"output", folder.path("m.shoal")}}));
  EXPECT_TRUE(doubted(north, {}));
}

TEST_F(Init, NeverLosesANetToTooFewRows) {
  const Training before = first(north + south);
  const Training after = next(north + fleet_rows("south", 1));
  EXPECT_EQ(values(after, south), values(before, south));
  EXPECT_THAT(after.report.warnings(), Contains(HasSubstr("kept as it was for 'south'")));
}

TEST_F(Init, LearnsWhatWasConstantBefore) {
  first(north + make_rows(60, [](int, double a, double) {
          return fmt::format("idle,{0},0,0\nflat,{0},0,{0}", a);
        }));
  const Training after = next(fleet_rows("idle", 200) + fleet_rows("flat", 200));
  EXPECT_THAT(values(after, "idle,0.2,0.5,\nflat,0.2,0.5,\n"),
              testing::Each(testing::DoubleNear(0.7, 0.1)));
}

TEST_F(Init, AnIdKeepsThePointThatItsSweepChose) {
  first(north, {{"sweep", "net=none"}, {"sweep", "net=1"}, {"lr", "0.05"}});
  const auto info =
      json_of(next(north + south, {{"sweep", "lr=0.03"}, {"sweep", "lr=0.04"}}).report);
  EXPECT_THAT(info["variants"][info["ids"][0]["variant"].get<int>()]["sweep"].dump(),
              AllOf(HasSubstr("lr=0.0"), HasSubstr("net=none")));
}

TEST_F(Init, AnotherLossIsNotCalledASweep) {
  first(north);
  EXPECT_THAT(next(north, {{"loss", "mae"}}).report.text(), testing::Not(HasSubstr("sweep")));
  EXPECT_THAT(next(north, {{"sweep", "loss=mae"}, {"sweep", "loss=huber"}}).report.text(),
              HasSubstr("which also chose from the sweep"));
}

TEST_F(Init, AnotherOptimizerInheritsNoneOfTheOldOnesSettings) {
  const Training before = first(north, {{"batch", "16"}, {"set", "beta1=0.8"}, {"epochs", "3"}});
  EXPECT_LT(rmse(next(north, {{"optimizer", "rprop"}, {"epochs", "100"}})), rmse(before));
}

TEST_F(Init, TakesTheSameRolesAgainButNoOthers) {
  first(north);
  EXPECT_NO_THROW(next(north, {{"target", "y"},
                               {"by", "id"},
                               {"net", "16:relu"},
                               {"features", "b,a"},
                               {"task", "regression"}}));
  for (const auto& [name, value] : std::map<std::string, std::string>{{"net", "17"},
                                                                      {"target", "a"},
                                                                      {"ensemble", "2"},
                                                                      {"ignore", "a"},
                                                                      {"sweep", "net=3"}}) {
    EXPECT_THROW(next(north, {{name, value}}), UsageError) << name;
  }
}

TEST_F(Init, RefusesASweepIfTheModelHoldsNoRowsOut) {
  first(north, {{"validate", "0"}});
  EXPECT_THROW(next(north, {{"sweep", "lr=0.01"}}), UsageError);
}

TEST_F(Init, RefusesANewClass) {
  const std::string csv = "a,y\n" + make_rows(40, [](int, double a, double) {
                            return fmt::format("{},{}", a, a > 0 ? "up" : "down");
                          });
  train_on(csv, {{"output", folder.path("m.shoal")}});
  EXPECT_THAT(refusal_of(csv + "0,level\n", {{"init", folder.path("m.shoal")}}),
              HasSubstr("line 42, column 'y': the model has no class 'level'"));
}

}  // namespace
}  // namespace shoal::test
