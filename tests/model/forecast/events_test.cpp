#include "support/default_forecasts.h"

namespace shoal::test {
namespace {

/// Daily series from 2024, in which a feast moves from year to year as Easter does.
class Events : public DefaultForecasts {
 protected:
  static constexpr std::array kFeasts{90, 475, 825, 1182};
  static constexpr int kHistory = 1172;
  static constexpr int kHorizon = 28;  ///< It also has last year's date of the feast.

  static bool is_feast(int step) { return std::ranges::count(kFeasts, step) > 0; }
  static double usual(int step) { return step % 7 == 5 ? 130 : 100; }
  static double with_feast(int step) {
    return usual(step) * (is_feast(step) ? 2 : is_feast(step + 1) ? 1.5 : 1);
  }

  static std::string noisy(int series, const Value& value) {
    return rows(
        std::to_string(series), kHistory,
        [&](int step) { return value(step) * (1 + 0.03 * noise(step, series)); }, true);
  }
  static std::string feasts(std::span<const int> steps = kFeasts, const std::string& more = "") {
    std::string text;
    for (const int step : steps) text += fmt::format("{},Feast{}\n", day(step), more);
    return text;
  }
  std::string file(const std::string& lines, const std::string& header = "date,name") {
    return folder.write(fmt::format("events{}.csv", files_++), header + "\n" + lines);
  }
  /// Small nets of the user's own, which are quick.
  Training fit_with(const std::string& lines, const std::string& events, Options options = {}) {
    options.set("horizon", std::to_string(kHorizon)).set("events", events);
    options.set("pooling", "shared").set("net", "4").set("epochs", "3").set("lags", "14");
    return fit(kSeriesHeader + lines, options);
  }
  static auto follows(const Value& value) {
    return close_to_all(values_of(value, kHistory, kHorizon), 12);
  }

 private:
  int files_ = 0;
};

TEST_F(Events, AMovingFeastIsForecastOnItsNewDateByASavedModel) {
  const std::string csv = kSeriesHeader + noisy(0, with_feast) + noisy(1, with_feast);
  const Model model =
      Model::from_bytes(fit(csv, {{"horizon", "28"}, {"events", file(feasts())}}).model.bytes());
  const Prediction found = forecast_on(model, csv + noisy(2, with_feast));
  EXPECT_THAT(found.report.warnings(), IsEmpty());
  for (const char* id : {"0", "2"}) EXPECT_THAT(where(found.table, "id", id), follows(with_feast));

  const Table parts = model.explain(folder.write("rows.csv", csv)).table;
  EXPECT_THAT(where(parts, "id", "1", "events"),
              follows([](int step) { return with_feast(step) - usual(step); }));
}

TEST_F(Events, ASeriesWithNoPastOfAnEventLearnsItFromTheOthers) {
  const std::string lines =
      noisy(0, with_feast) + without(noisy(1, with_feast), [](const std::string& line) {
        return line.substr(2) < day(900);
      });
  const Prediction found =
      forecast_on(fit_with(lines, file(feasts())).model, kSeriesHeader + lines);
  EXPECT_THAT(where(found.table, "id", "1"), follows(with_feast));
}

TEST_F(Events, EachSeriesKeepsItsOwnResponseAndAClosedOneIsZero) {
  const Value closed = [](int step) { return is_feast(step) ? 0 : usual(step); };
  std::string lines = noisy(0, closed) + noisy(1, usual);
  for (int i = 2; i < 6; ++i) lines += noisy(i, with_feast);
  const Table found =
      forecast_on(fit_with(lines, file(feasts())).model, kSeriesHeader + lines).table;
  EXPECT_EQ(where(found, "id", "0")[kFeasts.back() - kHistory], 0);
  EXPECT_THAT(where(found, "id", "0"), follows(closed));
  EXPECT_THAT(where(found, "id", "1"), follows(usual));
  EXPECT_THAT(where(found, "id", "2"), follows(with_feast));
}

TEST_F(Events, OneDayOutOfStockBesideAnEventDoesNotComeAgain) {
  const Value once_out = [](int step) { return step + 1 == kFeasts[2] ? 0 : with_feast(step); };
  std::string lines = noisy(0, once_out);
  for (int i = 1; i < 9; ++i) lines += noisy(i, with_feast);
  const Table found =
      ahead(kSeriesHeader + lines, {{"horizon", "28"}, {"events", file(feasts())}}).table;
  for (const char* id : {"0", "1"}) EXPECT_THAT(where(found, "id", id), follows(with_feast));
}

TEST_F(Events, OppositeEffectsAndSlowSellersDoNotCancel) {
  const auto on_the_eve = [](double factor) -> Value {
    return [=](int step) { return usual(step) * (is_feast(step + 1) ? factor : 1); };
  };
  std::string lines = noisy(0, on_the_eve(1.6)) + noisy(1, on_the_eve(0.6));
  for (int i = 2; i < 8; ++i)
    lines += rows(
        std::to_string(i), kHistory, [&](int step) { return noise(step, i) > 0.6 ? 1 : 0; }, true);
  const Table found =
      ahead(kSeriesHeader + lines, {{"horizon", "28"}, {"events", file(feasts())}}).table;
  EXPECT_THAT(where(found, "id", "0"), follows(on_the_eve(1.6)));
  EXPECT_THAT(where(found, "id", "1"), follows(on_the_eve(0.6)));
}

TEST_F(Events, TheyCanBeAddedToAModelWithNoNewRows) {
  const std::string csv = kSeriesHeader + noisy(0, with_feast);
  fit(csv, {{"horizon", "28"}, {"epochs", "3"}}).model.save(folder.path("first.shoal"));
  const Model model =
      fit(csv, {{"init", folder.path("first.shoal")}, {"events", file(feasts())}}).model;
  EXPECT_NEAR(forecast_on(model, csv).table.numbers("prediction")[kFeasts.back() - kHistory], 200,
              20);
}

TEST_F(Events, InHourlyRowsTheyStartAtTheirOwnTime) {
  const std::vector<int> matches{100, 257, 430, 611, 790, 1018};
  const Value visitors = [&](int step) { return std::ranges::count(matches, step) > 0 ? 150 : 50; };
  const auto hour = [](int step) { return fmt::format("{} {:02}:00", day(step / 24), step % 24); };
  std::string csv = kSeriesHeader;
  for (int step = 0; step < 1008; ++step)
    csv += fmt::format("a,{},{}\n", hour(step), visitors(step) + noise(step));
  std::string lines;
  for (const int step : matches) lines += hour(step) + ",Match\n";
  EXPECT_THAT(ahead(csv, {{"horizon", "24"}, {"epochs", "2"}, {"events", file(lines)}})
                  .table.numbers("prediction"),
              close_to_all(values_of(visitors, 1008, 24), 8));
}

TEST_F(Events, AStoresOwnIsNotSpreadOverTheOthersByTotals) {
  std::string csv = "region,id,t,y\n";
  std::string lines;
  for (int i = 0; i < 4; ++i) {
    const Value own = [&](int step) {
      return is_feast(step + 40 * i) ? 100 * (2 + 2 * (i % 2)) : 100;
    };
    for (int step = 0; step < kHistory; ++step)
      csv += fmt::format("{},{},{},{}\n", i / 2, i, day(step), own(step) + 5 * noise(step, i));
    for (const int step : kFeasts) lines += fmt::format("{},Fair,{}\n", day(step - 40 * i), i);
  }
  const Table found = ahead(csv, {{"by", "region,id"},
                                  {"horizon", "11"},
                                  {"totals", "true"},
                                  {"epochs", "3"},
                                  {"events", file(lines, "date,name,id")}})
                          .table;
  EXPECT_NEAR(where(found, "id", "0").back(), 200, 10);
  EXPECT_NEAR(where(found, "id", "3").back(), 100, 5);
}

TEST_F(Events, AnIdColumnLimitsThemAndLaterDatesCanBeGivenToAModel) {
  const std::string csv = kSeriesHeader + noisy(0, with_feast) + noisy(1, with_feast);
  const auto earlier = std::span(kFeasts).first(3);
  const Model model = fit_with(csv.substr(7), file(feasts(earlier, ",*"), "Date,name,id")).model;
  const Prediction lacking = forecast_on(model, csv);
  EXPECT_THAT(where(lacking.table, "id", "0"), follows(usual));
  EXPECT_THAT(lacking.report.warnings(), ElementsAre(HasSubstr("'Feast' has no next date")));

  const std::string later = feasts(std::span(kFeasts).last(1), ",1") + day(1190) + ",Fair,\n";
  const Prediction found = forecast_on(model, csv, {{"events", file(later, "t,name,id")}});
  EXPECT_THAT(where(found.table, "id", "0"), follows(usual));
  EXPECT_THAT(where(found.table, "id", "1"), follows(with_feast));
  EXPECT_THAT(found.report.warnings(), ElementsAre(HasSubstr("never saw the event 'Fair'")));
}

TEST_F(Events, ThoseThatDoNothingAndAShockBesideThemChangeLittle) {
  const Value shocked = [](int step) { return step == kFeasts[1] + 3 ? 30 : usual(step); };
  const std::string lines = noisy(0, shocked) + noisy(1, shocked) + noisy(2, shocked);
  const Model model = fit_with(lines, file(feasts())).model;
  EXPECT_THAT(
      model.explain(folder.write("rows.csv", kSeriesHeader + lines)).table.numbers("events"),
      testing::Each(testing::DoubleNear(0, 3)));
}

TEST_F(Events, AHeldOutEventDoesNotReachItsOwnScore) {
  const Value once = [](int step) { return step == kHistory - 5 ? 400 : usual(step); };
  const std::string lines = noisy(0, once);
  const std::string events = file(day(kHistory - 5) + ",Fair\n" + day(kHistory + 9) + ",Fair\n");
  const Backtest tried = backtest_on(
      kSeriesHeader + lines,
      {{"events", events}, {"folds", "1"}, {"horizon", "7"}, {"net", "4"}, {"epochs", "3"}});
  EXPECT_THAT(tried.forecasts.numbers("prediction"), testing::Each(testing::Lt(150)));
  EXPECT_GT(forecast_on(fit_with(lines, events).model, kSeriesHeader + lines)
                .table.numbers("prediction")[9],
            300);
}

TEST_F(Events, InWeeklyRowsTheyBelongToTheWeekThatHasThem) {
  const Value weekly = [](int step) {
    return std::ranges::any_of(kFeasts, [&](int feast) { return feast / 7 == step; }) ? 200 : 100;
  };
  std::string csv = kSeriesHeader;
  for (int week = 0; week < 166; ++week)
    csv += fmt::format("a,{},{}\n", day(7 * week), weekly(week) + 2 * noise(week));
  EXPECT_THAT(
      ahead(csv, {{"horizon", "6"}, {"events", file(feasts())}}).table.numbers("prediction"),
      close_to_all(values_of(weekly, 166, 6), 12));
}

TEST_F(Events, FilesThatCannotBeMeantAreRefused) {
  const std::string csv = kSeriesHeader + rows("a", 60, usual, true);
  const auto refused = [&](const std::string& lines, const char* header = "date,name") {
    return refusal(csv, {{"events", file(lines, header)}});
  };
  EXPECT_THAT(refused("2024-01-05,Fair\n", "day,name"), HasSubstr("for the dates of the events"));
  EXPECT_THAT(refused("2024-01-05,Fair\n2024-01-09,\n"), HasSubstr("the event has no name"));
  EXPECT_THAT(refused("2024-01-05,Fair\nsoon,Fair\n"), HasSubstr("'soon'"));
  EXPECT_THAT(refused("5,Fair\n"), HasSubstr("the events have numbers"));
  EXPECT_THAT(refused("2031-01-05,Fair\n"), HasSubstr("no event lies between"));
  const std::string events = file("2024-01-05,Fair\n");
  EXPECT_THAT(
      [&] {
        forecast_on(fit(csv).model, csv, {{"events", events}});
      },
      testing::ThrowsMessage<UsageError>(HasSubstr("trained without --events")));
  EXPECT_THAT(
      [&] {
        fit(csv, {{"events", events}}).model.save(folder.path("a.onnx"));
      },
      testing::ThrowsMessage<Error>(HasSubstr("cannot hold events")));
}

}  // namespace
}  // namespace shoal::test
