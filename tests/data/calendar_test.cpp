#include "data/time/calendar.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "base/text.h"
#include "io/dates/civil.h"
#include "shoal/error.h"
#include "support/property.h"

namespace shoal::test {
namespace {

using civil::kDay;
using civil::kHour;
using civil::kMinute;
using testing::ElementsAre;
using Ticks = std::vector<Tick>;

Tick tick_at(const std::string& date) {
  return parse_stamp(date, DateOrder::ymd, DateUse::time).value().moment.micros;
}

Ticks ticks_at(const std::string& dates) {
  Ticks ticks;
  for (const std::string& date : split(dates, ' ')) ticks.push_back(tick_at(date));
  return ticks;
}

/// Steps from Monday 2024-01-01, of which `keeps` sees the time since the last Monday began.
Ticks ticks_where(Tick step, Index days, const std::function<bool(Tick)>& keeps) {
  Ticks ticks;
  for (Tick time = 0; time < days * kDay; time += step) {
    if (keeps(time % civil::kWeek)) ticks.push_back(tick_at("2024-01-01") + time);
  }
  return ticks;
}

bool is_trading(Tick time) {
  return time < 5 * kDay && time % kDay >= 9 * kHour + 30 * kMinute && time % kDay < 16 * kHour;
}

// The sequences are those of pandas.date_range for ME, BME, BMS, QE, BQE and YE.
TEST(Calendar, ContinuesMonthsAndWeeks) {
  const struct {
    const char* description;
    const char* history;
    const char* future;
  } cases[]{
      {"month ends", "20230831 20230930 20231031", "20231130 20231231 20240131 20240229 20240331"},
      {"business month ends", "20230831 20230929 20231031",
       "20231130 20231229 20240131 20240229 20240329"},
      {"business month starts", "20230801 20230901 20231002 20231101 20231201",
       "20240101 20240201"},
      {"quarter ends", "20220331 20220630 20220930", "20221231 20230331"},
      {"business quarter ends", "20220630 20220930 20221230", "20230331 20230630 20230929"},
      {"year ends", "20201231 20211231 20221231", "20231231 20241231"},
      {"yearly", "20210101 20220101 20230101", "20240101 20250101"},
      {"monthly", "20230201 20230301", "20230401 20230501"},
      {"monthly", "20221230 20230130 20230228", "20230330 20230430"},
      {"monthly", "0202-03-01 20230101 20230201 20230301 20230501", "20230601"},
      {"business month ends", "20231130 20231229 20240131 20240229 20240328", "20240430"},
      {"twice a month", "20240101 20240115 20240201 20240215", "20240301 20240315"},
      {"twice a month", "20231215 20231231 20240115 20240131", "20240215 20240229"},
      {"twice a month", "20231005 20231020 20231105 20231120 20231205 20231220 20240105",
       "20240120 20240205"},
      {"three times a month", "20231221 20240101 20240111 20240121 20240201",
       "20240211 20240221 20240301"},
      {"monthly", "20230818 20230915 20231020 20231117 20231215", "20240119 20240216 20240315"},
      {"monthly", "20230831 20230928 20231026 20231130 20231228", "20240125 20240229 20240328"},
      {"month ends",
       "20221001 20221101 20221201 20230101 20230201 20230301 20230401 20230501 20230601 20230701 "
       "20230801 20230901 20231031 20231130 20231231",
       "20240131 20240229"},
      {"weekly", "20240101 20240108 20240115 20240122 20240129 20240204 20240211 20240218",
       "20240225"},
      {"every 2 weeks", "20240201 20240215 20240229 20240314", "20240328"},
      {"every 4 weeks", "20240101 20240129 20240226 20240325", "20240422"},
      {"weekly", "20240308 20240315 20240322 20240328", "20240405 20240412"},
      {"weekly", "20240315 20240322 20240328 20240405 20240412", "20240419"},
      {"daily", "20240101 20240102 20240103 20240104 20240105", "20240106"},
      {"daily", "20240104 20240105 20240108 20240109 20240110 20240111 20240112", "20240113"},
  };
  for (const auto& [description, history, future] : cases) {
    const Ticks past = ticks_at(history);
    const Calendar calendar = Calendar::of(past, true).value();
    EXPECT_EQ(calendar.describe(), description) << history;
    Tick tick = past.back();
    for (const Tick expected : ticks_at(future)) {
      EXPECT_EQ(tick = calendar.next(tick), expected) << history;
    }
    for (std::size_t i = 1; i < past.size(); ++i) {
      EXPECT_TRUE(calendar.steps_between(past[i - 1], past[i])) << history;
    }
  }
}

struct OpeningCase {
  const char* description;
  Tick step;
  std::function<bool(Tick)> is_open;
  std::vector<Index> seasons;
};

std::vector<OpeningCase> opening_cases() {
  return {
      {"hourly", kHour, [](Tick) { return true; }, {24, 168}},
      {"business days", kDay, [](Tick t) { return t < 5 * kDay; }, {5}},
      {"daily except Fri, Sat", kDay, [](Tick t) { return t / kDay / 2 != 2; }, {5}},
      {"daily except Sun", kDay, [](Tick t) { return t < 6 * kDay; }, {6}},
      {"daily except Tue, Thu, Sat, Sun",
       kDay,
       [](Tick t) { return t < 5 * kDay && t / kDay % 2 == 0; },
       {3}},
      {"every 30 minutes in opening hours on business days", 30 * kMinute, is_trading, {13, 65}},
      {"hourly in opening hours",
       kHour,
       [](Tick t) { return (t + 2 * kHour) % kDay < 6 * kHour; },
       {6, 42}},
      {"hourly in opening hours except Sat",
       kHour,
       [](Tick t) { return t < 118 * kHour || t >= 166 * kHour; },
       {24, 120}},
  };
}

TEST(Calendar, FindsClosedDaysAndHours) {
  for (const auto& [description, step, is_open, seasons] : opening_cases()) {
    const Ticks all = ticks_where(step, 42, is_open);
    Ticks past = ticks_where(step, 28, is_open);
    const std::size_t known = past.size();
    past.erase(past.begin() + 4);
    past.insert(past.begin(), past.front() - 95'000 * civil::kWeek);  // A mistyped year.
    const Calendar calendar = Calendar::of(past, true).value();
    EXPECT_EQ(calendar.describe(), description);
    EXPECT_EQ(calendar.seasons(), seasons) << description;
    for (std::size_t i = known; i < all.size(); ++i) {
      ASSERT_EQ(calendar.next(all[i - 1]), all[i]) << description;
    }
  }
}

/// Trading hours in UTC, with the clocks put forward after five weeks and back after nine.
Ticks trading_over_summer() {
  Ticks ticks = ticks_where(30 * kMinute, 77, is_trading);
  for (Tick& tick : ticks) {
    if (tick > tick_at("2024-02-04") && tick < tick_at("2024-03-03")) tick -= kHour;
  }
  return ticks;
}

TEST(Calendar, OpeningHoursMoveWithSummerTime) {
  const Ticks ticks = trading_over_summer();
  const Calendar calendar = Calendar::of(ticks, true).value();
  for (std::size_t i = 1; i < ticks.size(); ++i) ASSERT_EQ(calendar.next(ticks[i - 1]), ticks[i]);
  EXPECT_EQ(calendar.steps_between(ticks[0], ticks[400]), 400);
  EXPECT_EQ(calendar.next(ticks.back()), tick_at("2024-03-18 09:30"));
}

TEST(Calendar, TwoWeekendsAreEvidence) {
  const Ticks past = ticks_where(kDay, 15, [](Tick time) { return time < 5 * kDay; });
  const Calendar calendar = Calendar::of(past, true).value();
  // From pandas.bdate_range.
  EXPECT_EQ(calendar.steps_between(tick_at("2024-02-14"), tick_at("2031-07-09")), 1930);
  EXPECT_EQ(calendar.steps_between(tick_at("2024-02-14"), tick_at("2024-02-17")), std::nullopt);
  EXPECT_EQ(calendar.next(tick_at("2024-02-17 13:05")), tick_at("2024-02-19"));
}

TEST(Calendar, RandomHolesSeldomClose) {
  std::mt19937 random(1);
  Index closed = 0;
  for (Index trial = 0; trial < 600; ++trial) {
    const unsigned percent = trial % 3 == 0 ? 90 : trial % 3 == 1 ? 60 : 15;
    const Ticks ticks = ticks_where(trial % 2 == 0 ? kDay : kHour, 21 + trial % 50,
                                    [&](Tick) { return random() % 100 < percent; });
    const auto calendar = Calendar::of(ticks, true);
    closed += calendar && calendar->closes() ? 1 : 0;
  }
  EXPECT_LE(closed, 6);
}

TEST(Calendar, StraysAndJitterLeaveTheStep) {
  const Calendar stray = Calendar::of(Ticks{0, 10, 20, 23, 30, 40, 70, 80, 90}, false).value();
  EXPECT_EQ(stray.describe(1), "steps of 1.0");
  EXPECT_EQ(stray.next(23), 30);
  EXPECT_EQ(stray.steps_between(20, 23), std::nullopt);
  EXPECT_EQ(Calendar::of(Ticks{0, 2, 4, 5, 7, 8, 10}, false)->step_ticks(), 1);

  std::mt19937 random(1);
  Ticks ticks = ticks_where(kMinute, 1, [](Tick) { return true; });
  const Tick due = ticks.back() + kMinute;
  for (Tick& tick : ticks) tick += static_cast<Tick>(random() % 4'000'000) - 2'000'000;
  const Calendar jittered = Calendar::of(ticks, true).value();
  EXPECT_EQ(jittered.describe(), "every minute");
  EXPECT_EQ(jittered.next(ticks.back()), due);
  EXPECT_EQ(jittered.steps_between(ticks[0], ticks[9]), 9);
}

TEST(Calendar, TakesAllOfATicksRange) {
  EXPECT_FALSE(Calendar::of(Ticks{1}, false));
  const Calendar calendar = Calendar::of(Ticks{INT64_MIN, 0, 1, 2, 3, INT64_MAX}, false).value();
  EXPECT_EQ(calendar.steps_between(0, INT64_MAX), INT64_MAX);
  EXPECT_EQ(calendar.steps_between(INT64_MIN, INT64_MAX), std::nullopt);
  EXPECT_THROW((void)calendar.next(INT64_MAX), Error);
  for_all([](std::set<Tick> values) {
    values.insert({INT64_MIN, INT64_MAX});
    RC_ASSERT(Calendar::of(Ticks(values.begin(), values.end()), false)->step_ticks() >= 1);
  });
}

TEST(Calendar, SparseSeriesShareAStep) {
  const auto common = [](const Ticks& a, const Ticks& b, bool dated = true) {
    return Calendar::common(std::vector<std::span<const Tick>>{a, b}, dated).describe();
  };
  EXPECT_EQ(common(ticks_at("20240101 20240111 20240301"), ticks_at("20240102 20240105")), "daily");
  EXPECT_EQ(common(ticks_at("20240101 20240115"), ticks_at("20240108 20240129")), "weekly");
  EXPECT_EQ(common(ticks_at("20240101 20240301"), ticks_at("20240201 20240701")), "monthly");
  EXPECT_EQ(common(ticks_at("20240101"), ticks_at("20240108")), "weekly");
  EXPECT_EQ(common(ticks_at("20240101"), {}), "daily");
  EXPECT_EQ(common({1, 7}, {2, 37}, false), "steps of 1");
  EXPECT_THAT(Calendar::of(ticks_at("202401 202402"), true)->seasons(), ElementsAre(12));
}

Calendar common_of(const Ticks& a, const Ticks& b = {}) {
  return Calendar::common(std::vector<std::span<const Tick>>{a, b}, true);
}

TEST(Calendar, AStrayRowLeavesTheCommonStep) {
  const auto months = [](Index step) {
    Ticks ticks;
    for (Index i = 0; i < 60; ++i) ticks.push_back(civil::first_day(24'000 + i * step) * kDay);
    return ticks;
  };
  const struct {
    const char* description;
    Ticks ticks;
    Tick moved;
  } cases[]{{"weekly", ticks_where(civil::kWeek, 420, [](Tick) { return true; }), kDay},
            {"every 4 weeks", ticks_where(28 * kDay, 1680, [](Tick) { return true; }), kDay},
            {"monthly", months(1), kDay},
            {"quarterly", months(3), 31 * kDay}};
  for (const auto& [description, regular, moved] : cases) {
    Ticks ticks = regular;
    ticks[24] += moved;
    for (const Calendar& calendar : {common_of(ticks), common_of(regular, ticks)}) {
      EXPECT_EQ(calendar.describe(), description);
      EXPECT_EQ(calendar.steps_between(ticks[23], ticks[24]), std::nullopt) << description;
      EXPECT_EQ(calendar.steps_between(ticks[23], ticks[25]), 2) << description;
      EXPECT_EQ(calendar.next(ticks[24]), ticks[25]) << description;
    }
  }
  EXPECT_EQ(common_of(ticks_at("20240101 20240108 20240115 20240123")).describe(), "daily");
}

TEST(Calendar, SparseDailySalesStayDaily) {
  std::mt19937 random(1);
  for (Index trial = 0; trial < 200; ++trial) {
    const auto sells = [&](Tick time) {
      return Index(random() % 100) < (time < kDay ? trial % 50 : 3);
    };
    EXPECT_EQ(common_of(ticks_where(kDay, 2000, sells)).describe(), "daily");
  }
}

TEST(Calendar, CountsTheStepsThatItTakes) {
  std::vector<Ticks> series{trading_over_summer(),
                            ticks_at("20240101 20240115 20240201 20240215"),
                            ticks_at("20230831 20230929 20231031"),
                            ticks_at("2020Q1 2020Q2"),
                            ticks_at("20240308 20240315 20240322 20240328"),
                            ticks_at("20240101 20240104 20240108 20240111 20240114 20240118")};
  for (const auto& opening : opening_cases()) {
    series.push_back(ticks_where(opening.step, 28, opening.is_open));
  }
  for_all([&] {
    const Calendar calendar = Calendar::of(*rc::gen::elementOf(series), true).value();
    const Tick from = *rc::gen::inRange<Tick>(-30'000 * 96, 30'000 * 96) * 15 * kMinute;
    Tick tick = from;
    for (Index steps = 1; steps <= 200; ++steps) {
      const Tick next = calendar.next(tick);
      RC_ASSERT(next > tick);
      RC_ASSERT(calendar.steps_between(from, next).value_or(-1) == steps);
      tick = next;
    }
  });
}

}  // namespace
}  // namespace shoal::test
