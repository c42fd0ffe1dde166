#include <cmath>

#include "io/encog/eg_file.h"
#include "support/encog.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

/// A prediction's columns of numbers, row by row.
std::vector<std::vector<double>> rows_of(const Prediction& prediction) {
  std::vector<std::vector<double>> rows(prediction.table.rows());
  for (const std::string& name : prediction.table.names()) {
    const std::vector<double> column = prediction.table.numbers(name);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].push_back(column[i]);
  }
  return rows;
}

class EncogModels : public Jobs {
 protected:
  void SetUp() override {
    if (encog_fixture().empty()) GTEST_SKIP() << kNoEncogFixtures;
  }

  Training train_from(const std::string& net, const std::string& data, Options options) {
    return train(encog_fixture(data),
                 options.set("init", encog_fixture(net)).set("output", folder.path("out.eg")));
  }

  static double mse_of(const Model& model, const std::string& data, const Options& options = {}) {
    const auto scores = json_of(model.evaluate(encog_fixture(data), options))["scores"];
    double sum = 0;
    for (const auto& score : scores) sum += std::pow(score["rmse"].get<double>(), 2);
    return sum / static_cast<double>(scores.size());
  }
};

TEST_F(EncogModels, EveryFixtureGivesEncogsOutputsAlsoAfterARoundTrip) {
  ASSERT_GT(network_fixtures().size(), 53);
  for (const std::string& name : network_fixtures()) {
    Model::load(encog_fixture(name + ".eg")).save(folder.path("m.shoal"));
    Model::load(folder.path("m.shoal")).save(folder.path("m.eg"));
    EXPECT_TRUE(read_eg(folder.path("m.eg")) == read_eg(encog_fixture(name + ".eg"))) << name;
    const auto expected = read_numbers(encog_fixture(name + ".out.csv"));
    for (const std::string& path :
         {encog_fixture(name + ".eg"), folder.path("m.shoal"), folder.path("m.eg")}) {
      const auto rows = rows_of(Model::load(path).predict(encog_fixture(name + ".in.csv")));
      ASSERT_EQ(rows.size(), expected.size()) << name;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        for (std::size_t t = 0; t < expected[i].size(); ++t)
          EXPECT_NEAR(rows[i].at(t), expected[i][t], 1e-5 * std::max(1.0, std::abs(expected[i][t])))
              << name;
      }
    }
  }
}

TEST_F(EncogModels, EvalGivesEncogsError) {
  for (const auto& [net, data, mse] :
       {std::tuple{"act_tanh.eg", "regression.egb", 1.2284035184988591},
        {"act_sigmoid.eg", "regression.csv", 1.0577799670200976},
        {"bias_activation.eg", "regression.egb", 2.5232289097999931},
        {"jordan_state.eg", "regression.egb", 0.23517451199820283},
        {"properties.eg", "xor.egb", 0.25712663210672398}})
    EXPECT_NEAR(mse_of(Model::load(encog_fixture(net)), data), mse, 2e-6) << net;

  const Model model = Model::load(encog_fixture("act_tanh.eg"));
  EXPECT_NEAR(mse_of(model, "significance.egb", {{"ignore", "significance"}}), 0.82580674162164347,
              2e-6);
  double errors = 0;
  double weights = 0;
  for (const auto& row : read_numbers(encog_fixture("significance.csv"))) {
    const auto y = eg_outputs(read_eg(encog_fixture("act_tanh.eg")), {row[0], row[1], row[2]});
    errors += row[5] * (std::pow(y[0] - row[3], 2) + std::pow(y[1] - row[4], 2));
    weights += 2 * row[5];
  }
  EXPECT_NEAR(mse_of(model, "significance.egb"), errors / weights, 2e-6);
  EXPECT_NEAR(mse_of(model, "significance.csv"), errors / weights, 2e-6);
}

TEST_F(EncogModels, RpropReachesEncogsThirtiethErrorWithinForty) {
  for (const std::string name : {"rprop", "rprop_sigmoid", "rprop_elman"}) {
    const auto json = json_of(train_from(name + "/start.eg", name + "/data.egb",
                                         {{"optimizer", "rprop"}, {"epochs", "40"}})
                                  .report);
    EXPECT_EQ(json["ids"][0]["validation_rows"], 0);
    EXPECT_LE(mse_of(Model::load(folder.path("out.eg")), name + "/data.egb"),
              read_numbers(encog_fixture(name + "/errors.csv")).back().back());
  }
}

TEST_F(EncogModels, TrainingChangesOnlyTheWeightsThatEncogWould) {
  for (const std::string name :
       {"limited", "no_bias", "mixed_bias", "output_bias", "bias_activation", "properties"}) {
    const EgNetwork before = read_eg(encog_fixture(name + ".eg"));
    std::string csv;
    RandomStream random(1, Draw::bench);
    std::vector<std::vector<double>> inputs(40);
    for (std::vector<double>& row : inputs) {
      while (std::ssize(row) < before.layers.front().units)
        row.push_back(std::round(100 * random.normal()) / 100);
      row.back() += 50;
      csv += fmt::format("{},{}\n", fmt::join(row, ","),
                         fmt::join(std::vector(before.layers.back().units, 0.5 + row[0] / 9), ","));
    }
    for (const char* optimizer : {"adam", "rprop", "lbfgs", "lm", "pso", "cmaes"}) {
      const Training training = train_on(csv, {{"init", encog_fixture(name + ".eg")},
                                               {"optimizer", optimizer},
                                               {"epochs", "6"},
                                               {"output", folder.path("out.eg")}});
      EgNetwork after = read_eg(folder.path("out.eg"));
      EXPECT_FALSE(after == before) << name << optimizer;
      double squares = 0;
      for (const auto& row : inputs)
        squares += std::pow(eg_outputs(after, row)[0] - 0.5 - row[0] / 9, 2);
      EXPECT_NEAR(json_of(training.report)["scores"][0]["rmse"].get<double>(),
                  std::sqrt(squares / 40), 1e-4)
          << name << optimizer;
      for (std::size_t l = 0; l < after.layers.size(); ++l) {
        for (std::size_t i = 0; i < after.layers[l].weights.size(); ++i) {
          if (before.layers[l].weights[i] != 0)
            after.layers[l].weights[i] = before.layers[l].weights[i];
        }
      }
      EXPECT_TRUE(after == before) << name << optimizer;
    }
  }
}

TEST_F(EncogModels, ALayerOutsideEncogsTrainingRangeStaysAsItIs) {
  EgNetwork network = read_eg(encog_fixture("act_tanh.eg"));
  network.layers[1].trains = false;
  train(encog_fixture("regression.egb"), {{"init", folder.write("in.eg", format_eg(network))},
                                          {"epochs", "5"},
                                          {"output", folder.path("in.eg")}});
  const EgNetwork after = read_eg(folder.path("in.eg"));
  EXPECT_TRUE(after.layers[1] == network.layers[1]);
  EXPECT_FALSE(after.layers[2] == network.layers[2]);
}

TEST_F(EncogModels, AnActivationWithNoDerivativeNeedsAPopulation) {
  for (const char* net : {"act_step.eg", "act_bipolar.eg", "act_competitive.eg"}) {
    EXPECT_THAT(error_of([&] { train_from(net, "regression.egb", {}); }),
                HasSubstr("has no derivative"));
    EXPECT_LT(
        mse_of(train_from(net, "regression.egb", {{"optimizer", "snes"}, {"epochs", "20"}}).model,
               "regression.egb"),
        mse_of(Model::load(encog_fixture(net)), "regression.egb"));
  }
}

TEST_F(EncogModels, ItsOwnOutputsCanBeHeldToLossesForClasses) {
  const auto last_loss = [](const Training& training) -> double {
    return json_of(training.model.info())["ids"][0]["members"][0]["curve"].back()[1];
  };
  const auto rows = read_numbers(encog_fixture("xor.csv"));
  const Training soft =
      train_from("c_created.eg", "xor.egb",
                 {{"loss", "cross-entropy"}, {"optimizer", "lbfgs"}, {"epochs", "8"}});
  double log_loss = 0;
  for (const auto& row : rows) {
    const double y = eg_outputs(read_eg(folder.path("out.eg")), {row[0], row[1]})[0];
    log_loss -= std::log(row[2] == 1 ? y : 1 - y) / 4;
  }
  EXPECT_NEAR(last_loss(soft), log_loss, 1e-5);
  EXPECT_LT(log_loss, std::log(2));

  const Training hard = train_from(
      "c_created.eg", "xor.egb",
      {{"loss", "error-rate"}, {"optimizer", "pso"}, {"stop-at", "0"}, {"epochs", "5000"}});
  EXPECT_EQ(json_of(hard.report)["scores"][0]["accuracy"], 1);
  for (const auto& row : rows)
    EXPECT_EQ(eg_outputs(read_eg(folder.path("out.eg")), {row[0], row[1]})[0] > 0.5, row[2] == 1);

  EXPECT_THAT(error_of([&] {
                train_from("act_tanh.eg", "significance.egb", {{"loss", "cross-entropy"}});
              }),
              HasSubstr("from 0 to 1"));
  EXPECT_THAT(
      refusal_of("0,1,2\n", {{"init", encog_fixture("c_created.eg")}, {"loss", "cross-entropy"}}),
      HasSubstr("targets from 0 to 1"));
}

TEST_F(EncogModels, ABiasThatAResetWouldChangeIsPointedOutAndSettledByTraining) {
  EXPECT_THAT(Model::load(encog_fixture("bias_set_late.eg")).info().warnings(),
              Contains(HasSubstr("biasActivation")));
  train_from("bias_set_late.eg", "regression.egb", {{"epochs", "2"}});
  EXPECT_THAT(Model::load(folder.path("out.eg")).info().warnings(), IsEmpty());
}

TEST_F(EncogModels, ColumnsGoByPositionUnlessTheyAreChosen) {
  const Model model = Model::load(encog_fixture("act_tanh.eg"));
  const auto expected = rows_of(predict_on(model, "x0,x1,x2\n1,2,3\n"));
  EXPECT_EQ(rows_of(predict_on(model, "1,2,3\n")), expected);
  EXPECT_EQ(rows_of(predict_on(model, "name,c,b,a\nn,3,2,1\n", {{"features", "a,b,c"}})), expected);
  EXPECT_EQ(rows_of(predict_on(model, "a,name,b,c\n1,n,2,3\n", {{"ignore", "name"}})), expected);
  for (const char* csv : {"x2,x1,x0\n1,2,3\n", "a,b,c,d,e\n1,2,3,4,5\n"}) {
    const Prediction prediction = predict_on(model, csv);
    EXPECT_EQ(rows_of(prediction), expected);
    EXPECT_THAT(prediction.report.warnings(), ElementsAre(HasSubstr("go by position")));
  }
  for (const auto& bad : {std::pair{"a,b\n1,2\n", "3 inputs"},
                          {"a,b,c,d\n1,2,3,4\n", "3 inputs"},
                          {"a,b,c\n1,2,3\n1,,3\n", "line 3, column 'b'"},
                          {"a,b,c\n1,u,3\n", "'b'"}})
    EXPECT_THAT(error_of([&] { predict_on(model, bad.first); }), HasSubstr(bad.second));
  EXPECT_THAT(error_of([&] { model.predict(encog_fixture("xor.egb")); }),
              HasSubstr("has 2 inputs and 1 ideal"));
  EXPECT_THAT(error_of([&] { evaluate_on(model, "a,b,c\n1,2,3\n"); }),
              HasSubstr("then its targets"));
}

}  // namespace
}  // namespace shoal::test
