// Whole jobs on several threads. `make races` runs them under ThreadSanitizer.

#include "support/forecasts.h"

namespace shoal::test {
namespace {

class ThreadedJobs : public Forecasts {
 protected:
  /// That `job` gives the same text on four threads as on one.
  static void expect_same(Options options, const std::function<std::string(const Options&)>& job) {
    const std::string alone = job(options.set("epochs", 3).set("threads", 1));
    EXPECT_GT(std::ranges::count(alone, '\n'), 10);
    EXPECT_EQ(job(options.set("threads", 4)), alone);
  }

  static std::string five_series() {
    std::string csv = kSeriesHeader;
    for (int id = 0; id < 5; ++id) csv += wave_rows(std::to_string(id), 70 + 5 * id);
    return csv;
  }
};

TEST_F(ThreadedJobs, TablesTrainAndPredict) {
  std::string csv = kFleetHeader;
  for (int id = 0; id < 6; ++id) csv += fleet_rows(std::to_string(id), 40 + 9 * id, id, id);
  Options options{{"by", "id"}, {"ensemble", "2"}, {"sweep", "lr=0.01"}};
  options.add("sweep", "lr=0.1").set("output", folder.path("m.shoal"));
  expect_same(options, [&](const Options& own) {
    return csv_of(predict_on(train_on(csv, own).model, csv, {{"threads", "4"}}));
  });
}

TEST_F(ThreadedJobs, BlendedForecastersTrainAndForecast) {
  expect_same({{"pooling", "blend"}, {"output", folder.path("m.shoal")}}, [&](const Options& own) {
    const Options asked{{"quantiles", "0.9"}, {"threads", "4"}};
    return csv_of(forecast_on(fit(five_series(), own).model, five_series(), asked));
  });
}

TEST_F(ThreadedJobs, BlendedForecastersAreBacktested) {
  expect_same({{"pooling", "blend"}, {"folds", "2"}}, [&](const Options& own) {
    const Table forecasts = backtest_on(five_series(), own).forecasts;
    return fmt::format("{}", fmt::join(forecasts.numbers("prediction"), "\n"));
  });
}

}  // namespace
}  // namespace shoal::test
