// Default options on public data sets, which are found through SHOAL_TEST_DATA.

#include <cmath>

#include "support/jobs.h"

namespace shoal::test {
namespace {

class RealData : public Jobs {
 protected:
  void SetUp() override {
    if (shared_data("tabular").empty())
      GTEST_SKIP() << "SHOAL_TEST_DATA does not lead to the data sets";
  }

  static double median_of_five_seeds(const std::string& name, const char* ending,
                                     const char* target, const char* metric) {
    const auto file = [&](const char* part) {
      return shared_data(fmt::format("tabular/{}.{}.{}", name, part, ending));
    };
    std::vector<double> scores;
    for (int seed = 0; seed < 5; ++seed) {
      const Model model = train(file("train"), Options{{"target", target}}.set("seed", seed)).model;
      scores.push_back(json_of(model.evaluate(file("test")))["scores"][0][metric]);
    }
    std::ranges::sort(scores);
    return scores[2];
  }
};

TEST_F(RealData, Penguins) {
  EXPECT_GE(median_of_five_seeds("penguins", "csv", "species", "accuracy"), 0.97);
}

TEST_F(RealData, Adult) {
  EXPECT_GE(median_of_five_seeds("adult", "csv.gz", "income", "accuracy"), 0.855);
}

TEST_F(RealData, Wine) {
  EXPECT_LE(median_of_five_seeds("wine_white", "csv", "quality", "rmse"), 0.71);
}

TEST_F(RealData, ANetForEachStockPredictsFromTheSavedFile) {
  const std::string data = shared_data("fleet/sp500.csv.gz");
  const Training training = train(data, {{"by", "ticker"},
                                         {"target", "close"},
                                         {"epochs", "10"},
                                         {"strict", "true"},
                                         {"output", folder.path("m.shoal")}});
  EXPECT_EQ(json_of(training.report)["statuses"]["completed"], 505);
  const auto values = Model::load(folder.path("m.shoal")).predict(data).table.numbers("prediction");
  EXPECT_EQ(std::ranges::count_if(values, [](double value) { return std::isfinite(value); }),
            619'040);
}

}  // namespace
}  // namespace shoal::test
