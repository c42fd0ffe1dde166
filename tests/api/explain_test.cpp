#include "support/default_forecasts.h"

namespace shoal::test {
namespace {

class Explanations : public DefaultForecasts {
 protected:
  Table explain_on(const Model& model, const std::string& csv, const Options& options = {}) {
    return model.explain(folder.write("explained.csv", csv), options).table;
  }
  static std::vector<double> sum_of(const Table& table, std::initializer_list<const char*> names) {
    std::vector<double> sums(table.rows());
    for (const char* name : names)
      std::ranges::transform(sums, table.numbers(name), sums.begin(), std::plus());
    return sums;
  }
};

TEST_F(Explanations, AForecastsPartsAddUpAndRecoverWhatWasPlanted) {
  constexpr int kHistory = 300;
  const Value level = [](int step) { return 100 + 0.1 * step; };
  const Value season = [](int step) { return step % 7 == 5 ? 24 : -4; };
  const Value promotion = [](int step) { return noise(step, 8) > 0.8 ? 1 : 0; };
  const Value price = [](int step) { return 10 + std::clamp(noise(step, 9), -2.0, 2.0); };
  std::string csv = "id,t,promotion,price,level,y\n";
  for (int step = 0; step < kHistory + 14; ++step) {
    const double y =
        level(step) + season(step) + 30 * promotion(step) - 8 * (price(step) - 10) + noise(step);
    csv += fmt::format("a,{},{},{},{},{}\n", day(step), promotion(step), price(step), step % 2,
                       step < kHistory ? std::to_string(y) : "");
  }
  const Model model =
      fit(csv, {{"horizon", "14"}, {"known", "promotion,price,level"}, {"quantiles", "0.9"}}).model;
  const Table parts = explain_on(model, csv);
  EXPECT_THAT(parts.names(), ElementsAre("id", "t", "prediction", "level", "season", "events",
                                         "promotion", "price", "level_"));
  const std::vector<double> forecast = forecast_on(model, csv).table.numbers("prediction");
  EXPECT_EQ(parts.numbers("prediction"), forecast);
  EXPECT_THAT(sum_of(parts, {"level", "season", "events", "promotion", "price", "level_"}),
              close_to_all(forecast, 1e-6));
  const auto is_near = [&](const Value& value) {
    return close_to_all(values_of(value, kHistory, 14), 3);
  };
  EXPECT_THAT(parts.numbers("level"), is_near(level));
  EXPECT_THAT(parts.numbers("season"), is_near(season));
  EXPECT_THAT(parts.numbers("promotion"), is_near([&](int step) { return 30 * promotion(step); }));
  EXPECT_THAT(parts.numbers("price"), is_near([&](int step) { return 80 - 8 * price(step); }));
  EXPECT_THAT(explain_on(model, csv, {{"horizon", "2"}}).numbers("season"),
              ElementsAre(parts.numbers("season")[0], parts.numbers("season")[1]));
}

TEST_F(Explanations, AHorizonShorterThanTheSeasonStillHasItsSeason) {
  const std::string csv = kSeriesHeader + wave_rows("a", 121) + "b,120,\n";
  const Table parts = explain_on(fit(csv, {{"horizon", "1"}}).model, csv);
  EXPECT_THAT(where(parts, "id", "a", "level"), close_to_all({20.5}, 1));
  EXPECT_THAT(where(parts, "id", "a", "season"), close_to_all({wave(121) - 20.5}, 1));
  EXPECT_EQ(where(parts, "id", "b", "level"), where(parts, "id", "b"));
}

TEST_F(Explanations, AReportExplainsSeriesThatCloseForMonths) {
  const Model model = Model::load(source_file("tests/fixtures/calendar/model.shoal"));
  EXPECT_THAT(model.report(source_file("tests/fixtures/calendar/data.csv"), {}).text(),
              HasSubstr(R"({"name":"event","size":)"));
}

TEST_F(Explanations, ATablesPartsAreFromATypicalRowOfEachIdWhateverRowsComeWithThem) {
  const auto line = [](int row, double a, double b) {
    const bool is_rare = row % 4 == row / 400;
    return fmt::format("{},{},{},{},{}", row / 400, a, b,
                       is_rare     ? "rare"
                       : row < 400 ? "p"
                                   : "q",
                       50 + 10 * a + (is_rare ? 6 : 0));
  };
  const std::string header = "id,a,b,kind,y\n";
  const Model model = train(folder.write("rows.csv", header + make_rows(800, line)),
                            {{"by", "id"}, {"target", "y"}, {"effort", "low"}})
                          .model;
  const std::string rows = header + "0,0.5,0.9,p,\n1,-0.5,-0.9,rare,\n1,0,0,q,\n";
  const Table parts = explain_on(model, rows);
  EXPECT_THAT(parts.names(), ElementsAre("id", "prediction", "base", "a", "b", "kind"));
  EXPECT_THAT(sum_of(parts, {"base", "a", "b", "kind"}),
              close_to_all(values_on(model, rows), 1e-4));
  EXPECT_THAT(parts.numbers("a"), close_to_all({5, -5, 0}, 1));
  EXPECT_THAT(parts.numbers("b"), close_to_all({0, 0, 0}, 0.3));
  EXPECT_THAT(parts.numbers("kind"), ElementsAre(0, testing::DoubleNear(6, 0.5), 0));
  EXPECT_NEAR(explain_on(model, header + "0,0.5,0.9,p,\n").numbers("a")[0], parts.numbers("a")[0],
              1e-4);
}

TEST_F(Explanations, ThoseOfClassesAddUpToLogOdds) {
  for (const int classes : {2, 3}) {
    const std::string csv = "a,b,y\n" + make_rows(300, [&](int, double a, double b) {
                              return fmt::format("{},{},{}", a, b,
                                                 a < 0                    ? "low"
                                                 : a > 0.5 && classes > 2 ? "top"
                                                                          : "mid");
                            });
    const Table parts = explain_on(train_on(csv, {{"target", "y"}}).model, csv);
    const std::vector<double> sums = sum_of(parts, {"base", "a", "b"});
    for (int row = 0; row < 20; ++row) {
      const std::string label = classes == 2 ? "mid" : parts.text("prediction")[row];
      EXPECT_NEAR(1 / (1 + std::exp(-sums[row])), parts.numbers("p_" + label)[row], 1e-6);
    }
  }
}

}  // namespace
}  // namespace shoal::test
