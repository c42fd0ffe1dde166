// One calendar and one origin for all the series of a dated file.

#include <array>
#include <set>

#include "base/random.h"
#include "support/forecasts.h"

namespace shoal::test {
namespace {

using testing::Each;

using testing::Not;
using Strings = std::vector<std::string>;
using Keeps = std::function<bool(int days)>;

double chance(const std::string& id, int days) {
  return random_bits(derive_seed(1, id), Draw::bench, days)[0] * 0x1p-32;
}

/// Any shift of the week changes it by 5 or more.
double weekly(int days) {
  constexpr std::array<double, 7> kWeek{150, 110, 100, 90, 80, 70, 60};
  return kWeek.at(days % 7);
}

std::string daily_rows(const std::string& id, int end, const Keeps& keeps = {}) {
  std::string text;
  for (int days = 0; days < end; ++days) {
    if (!keeps || keeps(days))
      text += fmt::format("{},{},{:.2f}\n", id, day(days), weekly(days) + chance(id + "y", days));
  }
  return text;
}

class Origin : public Forecasts {
 protected:
  static Strings times_of(const Table& table, const std::string& id) {
    Strings times;
    const Strings all = table.text("t");
    const Strings ids = table.text("id");
    for (std::size_t row = 0; row < ids.size(); ++row) {
      if (ids[row] == id) times.push_back(all[row]);
    }
    return times;
  }

  static void expect_week(const Table& table, const std::string& id, const std::vector<int>& days) {
    Strings times;
    std::vector<double> values;
    for (const int one : days) {
      times.push_back(day(one));
      values.push_back(weekly(one));
    }
    EXPECT_EQ(times_of(table, id), times) << id;
    EXPECT_THAT(where(table, "id", id), close_to_all(values, 3)) << id;
  }
};

TEST_F(Origin, SparseAndDormantSeriesKeepTheirSeasons) {
  const std::string csv =
      kSeriesHeader + daily_rows("full", 200) + daily_rows("late", 199) +
      daily_rows("stopped", 145) +
      daily_rows("sparse", 200, [](int days) { return chance("s", days) > 0.4; }) +
      daily_rows("two", 200, [](int days) { return days == 20 || days == 86; });
  const Training training = fit(csv);
  const Prediction next = forecast_on(training.model, csv + daily_rows("unseen", 190));
  for (const char* id : {"full", "late", "stopped", "sparse", "unseen"})
    expect_week(next.table, id, {200, 201, 202});
  EXPECT_EQ(times_of(next.table, "two"), times_of(next.table, "full"));
  EXPECT_THAT(where(next.table, "id", "two"),
              testing::Each(AllOf(testing::Gt(weekly(20) - 5), testing::Lt(weekly(86) + 5))));
  EXPECT_THAT(next.report.warnings(), Contains(AllOf(HasSubstr("end before the file does"),
                                                     HasSubstr("'stopped': at " + day(144)))));

  // The model knows the calendar that two rows do not show.
  const Model saved = Model::from_bytes(training.model.bytes());
  const std::string two =
      without(csv, [](const std::string& line) { return !line.starts_with("two"); });
  EXPECT_THAT(forecast_on(saved, kSeriesHeader + two).table.text("t"),
              ElementsAre(day(87), day(88), day(89)));
}

TEST_F(Origin, NoPatternOfHolesOrClosuresShiftsAWeek) {
  for (int seed = 0; seed < 30; ++seed) {
    const auto draw = [&](int what, int most) {
      return static_cast<int>(most * chance(std::to_string(seed), what));
    };
    const int open_days = 5 + draw(0, 3);
    const int closed_from = 30 + draw(1, 60);
    const int closed_to = closed_from + draw(2, 40);
    const Keeps is_open = [&](int days) {
      return days % 7 < open_days && (days < closed_from || days >= closed_to);
    };
    const int end = 140 + draw(3, 7);
    const Keeps is_kept = [&](int days) {
      return is_open(days) && (days < 14 || chance("b", days + seed) < 0.6);
    };
    const std::string csv =
        kSeriesHeader + daily_rows("a", end, is_open) + daily_rows("b", 20 + draw(4, 120), is_kept);
    std::vector<int> next;
    for (int days = end; next.size() < 3; ++days) {
      if (is_open(days)) next.push_back(days);
    }
    SCOPED_TRACE(seed);
    const Table found = ahead(csv, {{"epochs", "0"}, {"season", std::to_string(open_days)}}).table;
    expect_week(found, "a", next);
    expect_week(found, "b", next);
  }
}

TEST_F(Origin, ASeriesThatIsLateGoesOnRising) {
  const auto rising = [](const char* id, int end) {
    return make_rows(end, [&](int days, double a, double) {
      return fmt::format("{},{},{}", id, day(days), 3 * days + weekly(days) + a / 10);
    });
  };
  const Table next = ahead(kSeriesHeader + rising("a", 150) + rising("b", 145)).table;
  EXPECT_THAT(where(next, "id", "b"),
              close_to_all({450 + weekly(150), 453 + weekly(151), 456 + weekly(152)}, 3));
}

TEST_F(Origin, TheIntervalOfAWanderingSeriesWidensWhileItIsDormant) {
  double level = 100;
  const std::string walk = make_rows(300, [&](int days, double a, double) {
    return fmt::format("a,{},{}", day(days), level += a);
  });
  const auto width = [&](int end) {
    const Table next = ahead(kSeriesHeader + walk + daily_rows("b", end),
                             {{"quantiles", "0.1,0.9"}, {"season", "1"}})
                           .table;
    return where(next, "id", "a", "q0.9")[0] - where(next, "id", "a", "q0.1")[0];
  };
  EXPECT_GT(width(336), 3 * width(300));  // A random walk's is six times as wide.
}

TEST_F(Origin, SeriesThatCountStepsKeepTheirOwnEndsButYearsDoNot) {
  const auto last_times = [&](int first) {
    const Table next =
        ahead(kSeriesHeader + wave_rows("a", first + 40, first) + wave_rows("b", first + 30, first))
            .table;
    return Strings{times_of(next, "a").back(), times_of(next, "b").back()};
  };
  EXPECT_THAT(last_times(1), ElementsAre("43", "33"));
  EXPECT_THAT(last_times(500), ElementsAre("542", "532"));
  EXPECT_THAT(last_times(1980), ElementsAre("2022", "2022"));
}

TEST_F(Origin, SeriesOnDifferentWeekdaysKeepThem) {
  const std::string csv = kSeriesHeader +
                          daily_rows("mon", 400, [](int days) { return days % 7 == 0; }) +
                          daily_rows("thu", 380, [](int days) { return days % 7 == 3; });
  const Training training = fit(csv);
  EXPECT_THAT(training.report.warnings(), IsEmpty());
  const Table next = forecast_on(training.model, csv).table;
  expect_week(next, "mon", {406, 413, 420});
  expect_week(next, "thu", {402, 409, 416});
}

TEST_F(Origin, HolidaysShiftNoSeasonAndNeedNoWarning) {
  const Keeps is_open = [](int days) {
    return days % 7 < 5 && days != 49 && days != 88 && days != 191;
  };
  const std::string csv = kSeriesHeader + daily_rows("a", 196, is_open);
  const Training training = fit(csv);
  EXPECT_THAT(training.report.warnings(), IsEmpty());
  EXPECT_EQ(json_of(training.report)["ids"][0]["absent_steps"], 0);
  expect_week(forecast_on(training.model, csv).table, "a", {196, 197, 198});
  const std::string future =
      folder.write("f.csv", fmt::format("id,t\na,{}\na,{}\na,{}\n", day(196), day(198), day(199)));
  expect_week(forecast_on(training.model, csv, {{"future", future}}).table, "a", {196, 198, 199});
}

TEST_F(Origin, APlanMayListClosedDaysAndBlankEvents) {
  const auto rows = [](int first, int end, bool is_plan) {
    std::string text;
    for (int days = first; days < end; ++days) {
      if (!is_plan && days % 7 > 4) continue;
      const bool fair = chance("fair", days) < 0.2 && !is_plan;
      text += fmt::format(
          "a,{},{},{}\n", day(days),
          is_plan ? "" : fmt::to_string(weekly(days) * (fair ? 1.5 : 1) + chance("a", days)),
          fair ? "Fair" : "");
    }
    return text;
  };
  const std::string csv = "id,t,y,event\n" + rows(0, 298, false);
  const Model model = Model::from_bytes(fit(csv, {{"known", "event"}}).model.bytes());
  const std::string future = folder.write("f.csv", "id,t,y,event\n" + rows(298, 310, true));
  expect_week(forecast_on(model, csv, {{"future", future}}).table, "a", {298, 301, 302});
  expect_week(forecast_on(model, csv + rows(298, 310, true)).table, "a", {298, 301, 302});
}

TEST_F(Origin, AWeekdayMayCloseForPartOfTheTime) {
  const auto next = [&](int end, const Keeps& opens_on_sunday) {
    const Keeps is_open = [&](int days) { return days % 7 < 6 || opens_on_sunday(days); };
    const Prediction found =
        ahead(kSeriesHeader + daily_rows("a", end, is_open) + daily_rows("b", end, is_open));
    EXPECT_THAT(found.report.warnings(), IsEmpty());
    return found.table;
  };
  expect_week(next(300, [](int days) { return days < 200; }), "a", {301, 302, 303});
  EXPECT_EQ(times_of(next(300, [](int days) { return days > 270; }), "a").front(), day(300));
  const Keeps in_december = [](int days) { return day(days).substr(5, 2) == "12"; };
  expect_week(next(692, in_december), "a", {693, 694, 695});
  EXPECT_EQ(times_of(next(706, in_december), "a").front(), day(706));
}

TEST_F(Origin, ClosedMonthsAndFixedHolidaysArePassedOver) {
  const Keeps is_open = [](int days) {
    const std::string date = day(days).substr(5);
    return date < "03-01" && date != "01-02";
  };
  constexpr int kNewYear = 366 + 3 * 365 + 366;  // Of 2029.
  const std::string csv = kSeriesHeader + daily_rows("a", kNewYear, is_open);
  const Training training = fit(csv);
  EXPECT_THAT(training.report.warnings(), IsEmpty());
  const Model saved = Model::from_bytes(training.model.bytes());
  const std::string last_year =
      daily_rows("a", kNewYear, [&](int days) { return days >= kNewYear - 366 && is_open(days); });
  for (const std::string& history : {csv, kSeriesHeader + last_year})
    expect_week(forecast_on(saved, history).table, "a", {kNewYear, kNewYear + 2, kNewYear + 3});

  const std::string summers =
      kSeriesHeader + make_rows(40, [](int i, double a, double) {
        return fmt::format("a,{}-{:02},{}", 2010 + i / 4, 6 + i % 4, weekly(i % 4) + a);
      });
  const Table next = ahead(summers, {{"horizon", "5"}}).table;
  EXPECT_THAT(next.text("t"), ElementsAre("2020-06", "2020-07", "2020-08", "2020-09", "2021-06"));
  EXPECT_THAT(next.numbers("prediction"), close_to_all({150, 110, 100, 90, 150}, 3));
}

TEST_F(Origin, OneRowOnAClosedDayShiftsNoSeason) {
  const std::string csv =
      kSeriesHeader + daily_rows("a", 200, [](int days) { return days % 7 < 6 || days == 195; });
  const Prediction next = ahead(csv);
  expect_week(next.table, "a", {200, 201, 203});
  EXPECT_THAT(next.report.warnings(), ElementsAre(HasSubstr("is at " + day(195))));
}

TEST_F(Origin, AMistypedLastDateMovesNoForecast) {
  const std::string csv =
      kSeriesHeader + daily_rows("a", 100) + daily_rows("b", 99) + "b," + day(464) + ",70\n";
  EXPECT_THAT(refusal(csv),
              AllOf(HasSubstr("line 201"), HasSubstr("the forecast would start after")));
}

TEST_F(Origin, ABacktestHasOneCutoffAFold) {
  const Keeps is_open = [](int days) { return days != 148; };
  const std::string csv =
      kSeriesHeader + daily_rows("a", 150, is_open) +
      daily_rows("b", 150, [&](int days) { return is_open(days) && (days < 141 || days > 145); }) +
      daily_rows("c", 145);
  const Table tried = backtest_on(csv, {{"folds", "2"}}).forecasts;
  const Strings cutoffs = tried.text("cutoff");
  EXPECT_THAT(std::set(cutoffs.begin(), cutoffs.end()), ElementsAre(day(142), day(145)));
  expect_week(tried, "a", {143, 144, 145, 146, 147, 149});
  expect_week(tried, "b", {146, 147, 149});
  expect_week(tried, "c", {143, 144, 145});
}

TEST_F(Origin, IdsWithNoHistoryGetTheMedianOfTheOthers) {
  const auto flat = [](const char* id, int value) {
    return make_rows(30, [&](int days, double, double) {
      return fmt::format("{},{},{}", id, day(days), value);
    });
  };
  const std::string csv = kSeriesHeader + flat("a", 10) + flat("c", 20) + flat("e", 90);
  const Model model = fit(csv).model;
  const std::string future = folder.write("f.csv", "id,t\nb," + day(30) + "\n");
  const Prediction next = forecast_on(model, csv + fmt::format("d,{},\nd,{},\n", day(30), day(31)),
                                      {{"future", future}, {"quantiles", "0.1,0.9"}});
  for (const char* id : {"b", "d"}) {
    EXPECT_THAT(times_of(next.table, id), ElementsAre(day(30), day(31), day(32)));
    EXPECT_THAT(where(next.table, "id", id), Each(20));
    EXPECT_THAT(where(next.table, "id", id, "q0.9"), Each(testing::Gt(50)));
  }
  EXPECT_EQ(json_of(next.report)["fallbacks"].dump(), R"(["b","d"])");
  EXPECT_THAT(error_of([&] {
                forecast_on(model, csv, {{"future", future}, {"strict", "true"}});
              }),
              HasSubstr("no history for 1 id"));
}

std::string sales_log(bool with_zeros) {
  std::string csv = "id,t,y,holiday\n";
  for (const std::string id : {"a", "b", "c", "d", "e", "f"}) {
    for (int days = 0; days < 200; ++days) {
      const bool holiday = chance("holiday", days) < 0.2;
      const int sold = days == 0 || chance(id, days) < 0.6 ? (holiday ? 9 : 1) : 0;
      if (sold > 0 || with_zeros)
        csv += fmt::format("{},{},{},{}\n", id, day(days), sold, holiday ? 1 : 0);
    }
  }
  return csv;
}

TEST_F(Origin, ManyAbsentRowsThatCouldBeZerosAreRefused) {
  const auto asks =
      AllOf(HasSubstr("--gaps zero"), HasSubstr("--gaps missing"), HasSubstr("many rows"));
  EXPECT_THAT(refusal(sales_log(false)), asks);
  EXPECT_THAT(error_of([&] { backtest_on(sales_log(false)); }), asks);
  const Model complete = fit(sales_log(true)).model;
  EXPECT_THAT(error_of([&] { forecast_on(complete, sales_log(false)); }), asks);
  EXPECT_THAT(refusal(kSeriesHeader +
                      daily_rows("a", 200, [](int days) { return chance("a", days) < 0.3; })),
              asks);

  EXPECT_THAT(refusal(kSeriesHeader + make_rows(200,
                                                [](int days, double a, double b) {
                                                  return a > 0 ? fmt::format("a,{},{}", day(days),
                                                                             b > 0 ? -1 : -2)
                                                               : "";
                                                })),
              asks);

  // A file that writes its zeros has not left them out.
  int line = 0;
  const std::string holes = without(
      sales_log(true), [&](const std::string&) { return line++ > 0 && chance("x", line) < 0.4; });
  EXPECT_THAT(fit(holes).report.warnings(), Contains(HasSubstr("treated as missing")));
}

TEST_F(Origin, ZerosTakeTheKnownColumnsOfTheOtherSeries) {
  const Training training = fit(sales_log(false), {{"gaps", "zero"}, {"known", "holiday"}});
  EXPECT_THAT(training.report.warnings(), Not(Contains(HasSubstr("only the past values"))));
  // Nothing was sold on day 200, so the log ends before it.
  std::string future = "id,t,holiday\n";
  for (const char* id : {"a", "b", "c", "d", "e", "f"})
    future += fmt::format("{0},{1},0\n{0},{2},1\n{0},{3},0\n", id, day(201), day(202), day(203));
  const Table next =
      forecast_on(training.model, sales_log(false), {{"future", folder.write("f.csv", future)}})
          .table;
  std::string whole = sales_log(true);
  for (const char* id : {"a", "b", "c", "d", "e", "f"})
    whole += fmt::format("{},{},0,0\n", id, day(200));
  const Model model = fit(sales_log(true), {{"known", "holiday"}}).model;
  const Table expected =
      forecast_on(model, whole, {{"future", folder.write("f.csv", future)}}).table;
  EXPECT_EQ(next.text("t"), expected.text("t"));
  EXPECT_THAT(next.numbers("prediction"), close_to_all(expected.numbers("prediction"), 0.2));
}

TEST_F(Origin, AStoppedSeriesNeedsNoPlan) {
  const auto priced = [](const char* id, int end) {
    return make_rows(end, [&](int days, double a, double) {
      return fmt::format("{},{},{},{}", id, day(days), weekly(days) + a, chance(id, days));
    });
  };
  const std::string csv = "id,t,y,price\n" + priced("a", 100) + priced("b", 80);
  const Model model = fit(csv, {{"known", "price"}}).model;
  const Prediction next = forecast_on(
      model, csv + fmt::format("a,{},,0\na,{},,0\na,{},,0\n", day(100), day(101), day(102)));
  expect_week(next.table, "b", {100, 101, 102});
  EXPECT_THAT(next.report.warnings(), Contains(HasSubstr("not given for 1 id ('b': 'price')")));
}

TEST_F(Origin, AShorterHorizonIsTheStartOfTheForecast) {
  const std::string csv = kSeriesHeader + daily_rows("a", 100);
  const Model model = fit(csv).model;
  expect_week(forecast_on(model, csv, {{"horizon", "2"}}).table, "a", {100, 101});
  EXPECT_THAT(error_of([&] {
                forecast_on(model, csv, {{"horizon", "4"}});
              }),
              HasSubstr("forecasts 3 steps, not 4"));
}

}  // namespace
}  // namespace shoal::test
