// Default options on public data sets, which are found through SHOAL_TEST_DATA.

#include <cmath>
#include <map>
#include <numeric>

#include "api/output.h"
#include "io/csv/csv_reader.h"
#include "shoal/backtest.h"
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

TEST_F(RealData, SpokenDigits) {
  const Options options{{"task", "ctc"}, {"target", "text"}, {"epochs", "10"}};
  const Model model = train(shared_data("speech/train.csv"), options).model;
  const auto score = json_of(model.evaluate(shared_data("speech/test.csv")))["scores"][0];
  EXPECT_EQ(score["tokens"], 300);
  EXPECT_LT(score["token_error_rate"], 0.15);
}

TEST_F(RealData, Adult) {
  EXPECT_GE(median_of_five_seeds("adult", "csv.gz", "income", "accuracy"), 0.855);
}

TEST_F(RealData, Wine) {
  EXPECT_LE(median_of_five_seeds("wine_white", "csv", "quality", "rmse"), 0.71);
}

TEST_F(RealData, Mnist) {
  const auto file = [](const char* part) {
    return shared_data(fmt::format("images/mnist.{}.npy", part));
  };
  if (file("train.images").empty()) GTEST_SKIP() << "SHOAL_TEST_DATA has no images";
  const Model model = train(file("train.images"), {{"labels", file("train.labels")}}).model;
  const Report report = model.evaluate(file("test.images"), {{"labels", file("test.labels")}});
  EXPECT_GE(json_of(report)["scores"][0]["accuracy"], 0.97);
}

TEST_F(RealData, ANetForEachStockPredictsFromTheSavedFile) {
  const std::string data = shared_data("fleet/sp500.csv.gz");
  const Training training = train(data, {{"by", "ticker"},
                                         {"target", "close"},
                                         {"net", "64,64"},
                                         {"epochs", "10"},
                                         {"strict", "true"},
                                         {"output", folder.path("m.shoal")}});
  EXPECT_EQ(json_of(training.report)["statuses"]["completed"], 505);
  const auto values = Model::load(folder.path("m.shoal")).predict(data).table.numbers("prediction");
  EXPECT_EQ(std::ranges::count_if(values, [](double value) { return std::isfinite(value); }),
            619'040);
}

/// sMAPE, MASE and the 80% interval's coverage on M4 Hourly's test set, from the files alone.
std::array<double, 3> m4_scores(const char* pooling) {
  const std::string history = shared_data("fleet/m4_hourly.train.csv.gz");
  const Options options{
      {"by", "id"}, {"time", "step"}, {"target", "value"}, {"horizon", "48"}, {"pooling", pooling}};
  const Table next =
      train(history, options).model.forecast(history, {{"quantiles", "0.1,0.9"}}).table;
  const auto ids = next.text("id");
  const auto steps = next.text("step");
  const auto values = next.numbers("prediction");
  const auto lows = next.numbers("q0.1");
  const auto highs = next.numbers("q0.9");
  std::map<std::string, std::array<double, 3>> forecasts;
  for (std::size_t i = 0; i < ids.size(); ++i)
    forecasts[ids[i] + ' ' + steps[i]] = {values[i], lows[i], highs[i]};

  ThreadPool pool(1);
  Meter meter;
  CsvRequest request;
  request.as_text = {"id", "step"};
  const Frame past = read_csv(history, request, pool, meter);
  std::map<std::string_view, std::array<double, 2>> changes;
  for (Index row = 24; row < past.rows; ++row) {
    if (past.columns[0].text(row) != past.columns[0].text(row - 24)) continue;
    auto& [sum, count] = changes[past.columns[0].text(row)];
    sum +=
        std::abs(past.columns[2].numbers[row].value() - past.columns[2].numbers[row - 24].value());
    ++count;
  }
  const Frame test = read_csv(shared_data("fleet/m4_hourly.test.csv"), request, pool, meter);
  std::array<double, 3> scores{};
  for (Index row = 0; row < test.rows; ++row) {
    const double truth = test.columns[2].numbers[row].value();
    const auto [forecast, low, high] =
        forecasts.at(fmt::format("{} {}", test.columns[0].text(row), test.columns[1].text(row)));
    const auto [sum, count] = changes.at(test.columns[0].text(row));
    scores[0] +=
        200 * std::abs(truth - forecast) / (truth + forecast) / static_cast<double>(test.rows);
    scores[1] += std::abs(truth - forecast) * count / sum / static_cast<double>(test.rows);
    scores[2] += (low <= truth && truth <= high ? 1 : 0) / static_cast<double>(test.rows);
  }
  return scores;
}

TEST_F(RealData, M4HourlyWithANetForEachSeries) {
  EXPECT_THAT(m4_scores("none"),
              ElementsAre(testing::Le(9.3), testing::Le(0.76), testing::DoubleNear(0.8, 0.08)));
}

TEST_F(RealData, M4HourlyBlended) {
  EXPECT_THAT(m4_scores("blend"),
              ElementsAre(testing::Le(8.9), testing::Le(0.73), testing::DoubleNear(0.8, 0.06)));
}

TEST_F(RealData, M4HourlyByDefault) {
  EXPECT_THAT(m4_scores("auto"),
              ElementsAre(testing::Le(8.9), testing::Le(0.74), testing::DoubleNear(0.8, 0.06)));
}

TEST_F(RealData, BeijingAnHourAheadByARecurrentNet) {
  const std::string data = shared_data("series/beijing_pm25.csv.gz");
  if (data.empty()) GTEST_SKIP() << "SHOAL_TEST_DATA has no series";
  ThreadPool pool(1);
  Meter meter;
  const Frame all = read_csv(data, {}, pool, meter);
  std::vector<Index> early(35'064);  // The hours before 2014.
  std::iota(early.begin(), early.end(), 0);
  write_table(all.select(early), folder.path("early.csv"));
  const Options options{
      {"time", "year,month,day,hour"}, {"target", "pm2.5"}, {"net", "gru:32"}, {"lags", "all"}};
  const auto json = json_of(train(folder.path("early.csv"), options).model.evaluate(data));
  EXPECT_EQ(json["rows"], 8661);
  EXPECT_LE(json["scores"][0]["rmse"], 21.3);
}

TEST_F(RealData, ClosingPricesStayNearNaiveAndClaimNoWin) {
  const Options options{{"by", "ticker"},        {"time", "date"}, {"target", "close"},
                        {"start", "2017-06-01"}, {"step", "30"},   {"folds", "3"}};
  const auto scores =
      json_of(backtest(shared_data("fleet/sp500.csv.gz"), options).report)["scores"][0];
  // On three days, the market may go the way of any drift.
  EXPECT_THAT(scores["ratio"].get<double>(), AllOf(testing::Gt(0.94), testing::Lt(1.03)));
  EXPECT_EQ(scores["beats_baseline"], false);
}

}  // namespace
}  // namespace shoal::test
