#include <cmath>

#include "io/encog/eg_file.h"
#include "support/encog.h"
#include "support/jobs.h"

namespace shoal::test {
namespace {

class EncogExport : public Jobs {
 protected:
  /// With a small spread on a large offset, and a wide one.
  std::string rows(const std::function<std::string(double, double)>& target) {
    inputs.clear();
    return "a,b,y\n" + make_rows(80, [&](int, double a, double b) {
             inputs.push_back({1e7 + std::round(8 * a) / 4, std::round(1e4 * b) * 1e8});
             return fmt::format("{},{},{}", inputs.back()[0], inputs.back()[1], target(a, b));
           });
  }

  /// Whether the EG file's last output is the model's `column`, in Encog's arithmetic and in ours.
  void expect_same(const Model& model, const std::string& column, double tolerance) {
    model.save(folder.path("m.eg"));
    const auto expected = model.predict(folder.path("train.csv")).table.numbers(column);
    const Table ours =
        Model::load(folder.path("m.eg")).predict(folder.path("train.csv"), {{"ignore", "y"}}).table;
    const EgNetwork network = read_eg(folder.path("m.eg"));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      EXPECT_NEAR(eg_outputs(network, inputs[i]).back(), expected[i], tolerance);
      EXPECT_NEAR(ours.numbers(ours.names().back())[i], expected[i], tolerance);
    }
  }

  std::vector<std::vector<double>> inputs;
};

TEST_F(EncogExport, ScalingIsFoldedIntoTheWeights) {
  const std::string csv =
      rows([](double a, double b) { return fmt::format("{}", 500 + 40 * a * b); });
  for (const char* net : {"none", "6,5:tanh", "7:sigmoid,3:linear"})
    expect_same(train_on(csv, {{"net", net}, {"epochs", "20"}}).model, "prediction", 2e-4);
  expect_same(train_on(csv, {{"loss", "sharpe"}, {"epochs", "3"}}).model, "prediction", 1e-5);
}

TEST_F(EncogExport, ClassesBecomeProbabilities) {
  expect_same(train_on(rows([](double a, double) { return a > 0 ? "u" : "v"; }), {}).model, "p_v",
              1e-5);
  expect_same(
      train_on(rows([](double a, double b) { return a > 0   ? "u"
                                                    : b > 0 ? "v"
                                                            : "w"; }), {}).model,
      "p_w", 1e-5);
}

TEST_F(EncogExport, LogitsBeyondEncogsCapKeepTheirOrder) {
  for (const int classes : {3, 5}) {
    const std::string csv = rows([&](double a, double) {
      return fmt::format("k{}", std::min(classes - 1, static_cast<int>((a + 1) / 2 * classes)));
    });
    const Model model =
        train_on(csv, {{"optimizer", "rprop"}, {"epochs", "300"}, {"validate", "0"}}).model;
    expect_same(model, fmt::format("p_k{}", classes - 1), 1e-3);
    EXPECT_EQ(read_eg(folder.path("m.eg")).layers.size(), classes == 3 ? 5 : 6);
  }
}

TEST_F(EncogExport, InputsAreInTheOrderOfFeatures) {
  const std::string csv = "a,b,y\n" + make_rows(50, [](int, double a, double b) {
                            return fmt::format("{},{},{}", a, b, a);
                          });
  train_on(
      csv,
      {{"features", "b,a"}, {"net", "none"}, {"optimizer", "lm"}, {"output", folder.path("m.eg")}});
  EXPECT_NEAR(eg_outputs(read_eg(folder.path("m.eg")), {0.2, 0.7})[0], 0.7, 1e-4);
}

TEST_F(EncogExport, AFleetIsWrittenWholeOrKeptInAnotherFile) {
  const std::string csv =
      kFleetHeader + fleet_rows("A", 30) + fleet_rows("a", 30) + fleet_rows("b", 30);
  const Options options{{"by", "id"}, {"output", folder.path("m.eg")}};
  std::filesystem::create_directory(folder.path("m.b.eg"));
  EXPECT_THAT(refusal_of(csv, options), HasSubstr("m.unexported.shoal"));
  EXPECT_THAT(folder.names(), ElementsAre("m.b.eg", "m.unexported.shoal", "train.csv"));
  std::filesystem::remove(folder.path("m.b.eg"));
  train_on(csv, options);
  EXPECT_THAT(folder.names(), AllOf(Contains(HasSubstr("m.A~")), Contains(HasSubstr("m.a~"))));
}

TEST_F(EncogExport, ARowsAnswerIsRightWhateverTheOtherRowsHold) {
  std::string csv = "t,y\n";
  for (int i = 0; i < 99; ++i) csv += fmt::format("{},{}\n", 1'700'000'000 + i, i);
  train_on(csv, {{"features", "t"}, {"net", "3:tanh"}, {"output", folder.path("m.eg")}});
  const EgNetwork network = read_eg(folder.path("m.eg"));
  const std::vector<double> times{1.7e9, 1.7e9 + 1, 0, 1.7e9 + 50, 1.7e12, 0.5};
  const auto ours =
      values_on(Model::load(folder.path("m.eg")), fmt::format("t\n{}\n", fmt::join(times, "\n")));
  for (std::size_t i = 0; i < times.size(); ++i)
    EXPECT_NEAR(ours[i], eg_outputs(network, {times[i]})[0], 1e-3) << i;
}

TEST_F(EncogExport, WhatTheFormatCannotHoldIsRefusedByNameBeforeTraining) {
  const std::string csv = "a,kind,gap,t,y\n" + make_rows(60, [](int t, double a, double b) {
                            return fmt::format("{},{},{},{},{}", a, b > 0 ? "u" : "v",
                                               t == 5 ? "" : std::to_string(b), t, 2 + a);
                          });
  const std::vector<std::array<const char*, 3>> cases{
      {"features", "kind", "categories of 'kind'"},
      {"features", "gap", "missing values in 'gap'"},
      {"net", "4:gelu", "activation gelu"},
      {"ensemble", "2", "ensemble of 2"},
      {"loss", "poisson", "--loss poisson"},
      {"transform", "y=log", "--transform of 'y'"},
      {"time", "t", "--time"}};
  for (const auto& [name, value, words] : cases) {
    Options options = Options{{"features", "a"}, {"epochs", "1"}}.set(name, value);
    const Model model = train_on(csv, options).model;
    EXPECT_THAT(error_of([&] { model.save(folder.path("m.eg")); }), HasSubstr(words));
    options.set("epochs", 1'000'000'000).set("patience", 0).set("output", folder.path("m.eg"));
    EXPECT_THAT(refusal_of(csv, options), HasSubstr(words));
  }
  EXPECT_THAT(folder.names(), ElementsAre("train.csv"));
}

TEST_F(EncogExport, AFleetGivesAFileForEachIdWhateverItsText) {
  const std::string csv = kFleetHeader + fleet_rows("007", 40) + fleet_rows("../é b", 40, -1) +
                          fleet_rows(std::string(300, 'x'), 40) + fleet_rows("tiny", 1);
  const Training training = train_on(csv, {{"by", "id"}, {"output", folder.path("m.eg")}});
  EXPECT_THAT(folder.names(), ElementsAre("m.%2E%2E%2F%C3%A9%20b.eg", "m.007.eg",
                                          testing::StartsWith("m.xxx"), "train.csv"));
  EXPECT_EQ(json_of(training.report)["files"].size(), 3);
  EXPECT_NEAR(eg_outputs(read_eg(folder.path("m.007.eg")), {0.5, 0.25})[0],
              values_on(training.model, "id,a,b\n007,0.5,0.25\n")[0], 1e-5);
}

}  // namespace
}  // namespace shoal::test
