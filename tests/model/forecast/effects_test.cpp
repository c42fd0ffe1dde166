// Known inputs and long cycles in the default forecaster.

#include "io/dates/civil.h"
#include "support/default_forecasts.h"

namespace shoal::test {
namespace {

class WithEffects : public DefaultForecasts {
 protected:
  /// The forecast of the three steps after `end`, with `x` as a known column.
  Table planned(int end, const Value& x, const Value& y) {
    std::string csv = "id,t,y,x\n";
    for (int step = 0; step < end + 3; ++step)
      csv += fmt::format("a,{},{},{}\n", step, step < end ? fmt::format("{:.4f}", y(step)) : "",
                         x(step));
    return ahead(csv, {{"known", "x"}, {"quantiles", "0.9"}}).table;
  }

  static civil::Date date(int step) {
    return civil::date_of(*civil::day_from({2024, 1, 1}) + step);
  }
};

TEST_F(WithEffects, AKnownInputMayAddOrMultiply) {
  const Value x = [](int step) { return std::round(10 * std::sin(step * step)); };
  for (const Value& truth : {Value([&](int step) { return 3 * x(step); }), Value([&](int step) {
                               return 20 * std::exp(x(step) / 12 + step / 100.0);
                             })}) {
    const Table table = planned(80, x, [&](int step) { return truth(step) + 0.3 * noise(step); });
    EXPECT_THAT(table.numbers("prediction"), close_to_all(values_of(truth, 80, 3), 5));
  }
}

TEST_F(WithEffects, AKnownInputIsClampedToItsRange) {
  const auto forecast = [&](double plan) {
    const Value x = [plan](int step) {
      return step == 61 ? plan : std::floor(5 + 4.99 * std::sin(step * step));
    };
    return planned(60, x, [&](int step) { return 100 * std::exp(x(step) / 10) + noise(step); })
        .numbers("prediction")[1];
  };
  EXPECT_NEAR(forecast(9), 246, 15);
  EXPECT_NEAR(forecast(9000), 246, 25);
}

TEST_F(WithEffects, AUselessInputDoesNoHarm) {
  const Value y = [](int step) { return wave(step) + 0.5 * noise(step); };
  EXPECT_THAT(planned(
                  60, [](int step) { return noise(step, 1); }, y)
                  .numbers("prediction"),
              close_to_all(predictions(rows("a", 60, y)), 0.25));
}

TEST_F(WithEffects, ClosedStepsAreZeroAndLeaveTheOthersAlone) {
  const Value open = [](int step) {
    return step * step % 13 == 3 || step == 59 || step == 61 ? 0 : 1;
  };
  const Table table = planned(60, open, [&](int step) { return open(step) * (100 + noise(step)); });
  EXPECT_THAT(table.numbers("prediction"), close_to_all({100, 0, 100}, 2));
  EXPECT_EQ(table.numbers("q0.9")[1], 0);
}

TEST_F(WithEffects, TheDayOfTheMonthAndOfTheYearComeAgain) {
  const Value truth = [](int step) {
    const auto [year, month, number] = date(step);
    return number == 1 ? 200 : month == 12 && number >= 10 && number <= 20 ? 300 : 100;
  };
  const int end = 3 * 365 - 35;
  const std::vector<double> found =
      predictions(rows(
                      "a", end, [&](int step) { return truth(step) + 2 * noise(step); }, true),
                  {{"horizon", "30"}, {"pooling", "none"}});
  double error = 0;
  for (int i = 0; i < 30; ++i) {
    EXPECT_NEAR(found[i] / truth(end + i), 1, 0.3) << i;
    error += std::abs(found[i] / truth(end + i) - 1) / 30;
  }
  EXPECT_LT(error, 0.1);
}

TEST_F(WithEffects, ANewSeriesHasTheFleetsDayOfTheMonth) {
  const auto sales = [](int id) -> Value {
    return [id](int step) { return (date(step).day == 15 ? 200 : 100) + 3 * noise(step, id); };
  };
  std::string csv = kSeriesHeader;
  for (int id = 0; id < 5; ++id) csv += rows(std::to_string(id), 225, sales(id), true);
  const Model model = fit(csv).model;
  const std::string stranger =
      without(rows("new", 225, sales(9), true),
              [](const std::string& line) { return line < "new,2024-07-20"; });
  const std::vector<double> found =
      forecast_on(model, kSeriesHeader + stranger).table.numbers("prediction");
  EXPECT_NEAR(found[1], 100, 10);
  EXPECT_GT(found[2], 130);
}

TEST_F(WithEffects, ASteadySeriesTakesOnNeitherTheFleetsPeakNorItsKnownEffects) {
  constexpr int kHistory = 400;
  std::string csv = "id,t,kind,y\n";
  for (int id = 0; id < 6; ++id) {
    for (int step = 0; step < kHistory + 7; ++step) {
      const int kind = static_cast<int>(std::abs(noise(step, 10 + id)) * 100) % 3;
      const double y = id == 0 ? 1000 + kind : (100 + 20 * kind) * (step == 38 ? 2 : 1);
      csv += fmt::format("{},{},{},{}\n", id, day(step), "abc"[kind],
                         step < kHistory ? std::to_string(y + noise(step, id)) : "");
    }
  }
  const Table found = ahead(csv, {{"horizon", "7"}, {"known", "kind"}}).table;
  EXPECT_THAT(where(found, "id", "0"), testing::Each(testing::DoubleNear(1001, 4)));
  EXPECT_GT(std::ranges::max(where(found, "id", "1")), 145);
}

TEST_F(WithEffects, NoPredictionDependsOnALaterRow) {
  const Value y = [](int step) { return (date(step).day == 1 ? 150 : 100) + 3 * noise(step); };
  const Model model = fit(kSeriesHeader + rows("a", 420, y, true), {{"pooling", "none"}}).model;
  const auto before_400 = [&](double factor) {
    const std::vector<double> all = values_on(
        model,
        kSeriesHeader +
            rows(
                "a", 420, [&](int step) { return y(step) * (step < 400 ? 1 : factor); }, true));
    return std::vector(all.begin() + 1, all.begin() + 401);
  };
  EXPECT_EQ(before_400(1), before_400(2));
}

}  // namespace
}  // namespace shoal::test
