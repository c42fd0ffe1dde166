#include "data/time/times.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "data/time/calendar.h"
#include "shoal/error.h"
#include "support/files.h"
#include "support/property.h"

namespace shoal::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr Tick kAnHour = kTicksPerDay / 24;

/// Rows end in | and cells in ;. The first row has the names.
Frame time_frame(const std::string& table) {
  const auto rows = split(table, '|');
  Frame frame;
  frame.rows = std::ssize(rows) - 1;
  for (const std::string& name : split(rows[0], ';')) {
    frame.columns.push_back({.name = name, .kind = Column::Kind::text});
  }
  for (std::size_t row = 1; row < rows.size(); ++row) {
    auto column = frame.columns.begin();
    for (const std::string& cell : split(rows[row], ';')) {
      column->codes.push_back(column->add_text(cell));
      ++column;
    }
  }
  return frame;
}

Times times_in(const std::string& table, std::optional<DateOrder> order = {}) {
  const Frame frame = time_frame(table);
  Columns columns(frame, {});
  return {columns, frame.names(), order};
}

Times times_under(const Clock& clock, const std::string& table) {
  const Frame frame = time_frame(table);
  Columns columns(frame, {});
  return {columns, clock, std::nullopt};
}

std::string written_row(const Times& times, Tick tick) {
  std::vector<std::string> cells;
  for (const Column& column : times.write({&tick, 1})) cells.emplace_back(column.text(0));
  return fmt::format("{}", fmt::join(cells, ";"));
}

TEST(Times, NumbersAreExact) {
  const struct {
    const char* table;
    std::vector<Tick> ticks;
    const char* last;
  } cases[]{
      {"t|-2|3.0|1e+05", {-2, 3, 100000}, "100000"},
      {"t|1580475959123456789|-9223372036854775808",
       {1580475959123456789, INT64_MIN},
       "-9223372036854775808"},
      {"t|0.1|0.30000000000000004|0.7999999999999999", {1, 3, 8}, "0.8"},
      {"t|1|1,5|-0,25", {100, 150, -25}, "-0,25"},
      {"year|2019|2020", {2019, 2020}, "2020"},
      {"t|302012|302013", {302012, 302013}, "302013"},
  };
  for (const auto& [table, ticks, last] : cases) {
    const Times times = times_in(table);
    EXPECT_FALSE(times.clock().dated()) << table;
    EXPECT_THAT(times.ticks(), testing::ElementsAreArray(ticks)) << table;
    EXPECT_EQ(written_row(times, ticks.back()), last);
    EXPECT_EQ(times.parse(last, "--cutoff"), ticks.back());
  }
}

TEST(Times, DatesAreReadAndWrittenInTheirOwnLook) {
  const Times iso = times_in("t|2020-01-31 13:05:59.123456");
  EXPECT_THAT(iso.ticks(), ElementsAre(1580475959123456));  // From pandas.
  const struct {
    const char* table;
    const char* last_as_iso;
    const char* last_as_written;
  } cases[]{
      {"t|2020-01-31T13:05:00.50Z", "2020-01-31 13:05:00.5", "2020-01-31T13:05:00.50Z"},
      {"t|2020-01-31 13", "2020-01-31 13:00", "2020-01-31 13"},
      {"t|1/31/2020 1:05 PM", "2020-01-31 13:05", "2020-01-31 13:05"},
      {"t|Fri, 31 Jan 2020 13:05:00 GMT", "2020-01-31 13:05", "2020-01-31 13:05:00Z"},
      {"t|2020-01", "2020-01-01", "2020-01"},
      {"t|2020M02", "2020-02-01", "2020M02"},
      {"t|2020Q2", "2020-04-01", "2020Q2"},
      {"t|2020 Q4", "2020-10-01", "2020 Q4"},
      {"t|Q3 2020", "2020-07-01", "2020-Q3"},
      {"t|2020-W05|2020-W53", "2020-12-28", "2020-W53"},
      {"t|Nov-19|Dec-19|Jan-20", "2020-01-01", "2020-01"},
      {"t|Jan-98|Jan-99", "1999-01-01", "1999-01"},
      {"t|20200130|20200131.0", "2020-01-31", "20200131"},
      {"t|201912|202001", "2020-01-01", "202001"},
      {"t|2020-01-02 00:00:00-05:00|2020-07-02 00:00:00-04:00", "2020-07-02",
       "2020-07-02 00:00:00-04:00"},
      {"Day;MONTH;year|31;Jan;2020", "2020-01-31", "31;Jan;2020"},
      {"a;b;c;d;e|2020;01;31;13;5", "2020-01-31 13:05", "2020;01;31;13;5"},
      {"YY;MM;DD;hh;mm|98;1;31;13;05", "1998-01-31 13:05", "1998;1;31;13;05"},
      {"year;month|2020;September", "2020-09-01", "2020;September"},
      {"quarter;year|Q2;2020", "2020-04-01", "Q2;2020"},
      {"year;week|2020;1", "2019-12-30", "2020;1"},
      {"time;day|1:05 PM;31/01/2020", "2020-01-31 13:05", "13:05;2020-01-31"},
      {"date;he|20200131;1|20200131;24", "2020-02-01", "20200131;24"},
  };
  for (const auto& [table, last_as_iso, last_as_written] : cases) {
    const Times times = times_in(table);
    const Tick last = times.ticks().back();
    EXPECT_EQ(last, iso.parse(last_as_iso, "--cutoff")) << table;
    EXPECT_EQ(written_row(times, last), last_as_written);
    EXPECT_EQ(times.parse(times.text(last), "--cutoff"), last) << table;
  }
}

TEST(Times, NumbersThatAreDatesContinueOnTheirCalendar) {
  const struct {
    const char* table;
    const char* kind;
    const char* next_as_iso;
    const char* next;
  } cases[]{
      {"t|2020022922|2020022923", "YYYYMMDDHH", "2020-03-01", "2020030100"},
      {"t|2020123024|2020123124", "YYYYMMDDHH", "2021-01-02", "2021010124"},
      {"t|202012312330|202012312345", "YYYYMMDDHHMM", "2021-01-01", "202101010000"},
      {"t|20200131130558|20200131130559", "YYYYMMDDHHMMSS", "2020-01-31 13:06", "20200131130600"},
      {"t|202051|202052", "YYYYWW", "2020-12-28", "202053"},
      {"t|202151|202152", "YYYYWW", "2022-01-03", "202201"},
      {"t|198551|198552|198601", "YYYYWW", "1986-01-06", "198602"},
      {"t|1575158400|1577836800|1580515200", "Unix seconds", "2020-03-01", "1583020800"},
      {"t|1580515200.5|1580515202", "Unix seconds", "2020-02-01T01:00:03.5+01:00", "1580515203.5"},
      {"t|315532800|347155200|378691200", "Unix seconds", "1983-01-01", "410227200"},
      {"t|1575158400000|1577836800000|1580515200000", "Unix milliseconds", "2020-03-01",
       "1583020800000"},
      {"t|2000|2000.083|2000.167|2000.25|2000.333", "decimal year", "2000-06", "2000.417"},
      {"t|44896|44927|44958", "day number", "2023-03-01", "44986"},
      {"t|20193|20194|20201|20202", "YYYYQ", "2020-07", "20203"},
      {"t|2010|2011|2012|2101", "YYMM", "2021-02", "2102"},
      {"t|2021364|2021365", "YYYYDDD", "2022-01-01", "2022001"},
      {"t|44896|44903", "day number", "2022-12-15", "44910"},
      {"t|45000.04167|45000.08333|45000.125", "day number", "2023-03-15 04:00", "45000.166667"},
      {"t|2000,25|2000,5|2000,75", "decimal year", "2001-01", "2001,00"},
  };
  for (const auto& [table, kind, next_as_iso, next] : cases) {
    const Times times = times_in(table);
    EXPECT_EQ(kClockKinds[times.clock().kind], kind) << table;
    const Tick tick =
        Calendar::of(times.ticks(), times.clock().dated())->next(times.ticks().back());
    EXPECT_EQ(written_row(times, tick), next);
    for (const char* text : {next, next_as_iso}) {
      EXPECT_EQ(times.parse(text, "--cutoff"), tick) << text;
      EXPECT_THAT(times_under(times.clock(), fmt::format("t|{}", text)).ticks(), ElementsAre(tick));
    }
  }
}

// The weeks are those of Python's isocalendar() and strftime(), the CDC's tables, the NRF's
// calendar and a spreadsheet's WEEKNUM.
TEST(Times, WeeksFollowTheNumberingOfTheirFile) {
  const struct {
    const char* weeks;
    const char* rule;
    const char* next;
  } cases[]{
      {"2015;52|2015;53|2016;1|2020;52", "iso", "2020;53"},
      {"2014;52|2014;53|2015;1|2025;52", "first-wednesday", "2025;53"},
      {"2015;52|2016;1|2019;52", "first-wednesday", "2020;1"},
      {"2017;52|2017;53|2018;1|2023;52", "first-sunday", "2023;53"},
      {"2021;52|2021;53|2022;1|2022;52|2022;53|2024;53", "sunday-from-1", "2025;1"},
      {"2021;52|2022;0|2022;52", "sunday-from-0", "2023;1"},
      {"2022;52|2023;0|2023;1|2023;52", "monday-from-0", "2024;1"},
  };
  for (const auto& [weeks, rule, next] : cases) {
    for (const std::string_view mark : {";", "-W", ""}) {
      const auto spell = [&](const std::string& week) {
        const auto parts = split(week, ';');
        return fmt::format("{}{}{:0>{}}", parts[0], mark, parts[1], mark == ";" ? 1 : 2);
      };
      std::string table = mark == ";" ? "year;week" : "t";
      for (const std::string& week : split(weeks, '|')) table += "|" + spell(week);
      const Times times = times_in(table);
      EXPECT_EQ(kWeekRules[times.clock().weeks], rule) << table;
      EXPECT_EQ(times.ticks()[1] - times.ticks()[0], 7 * kTicksPerDay) << table;
      EXPECT_EQ(written_row(times, times.ticks().back() + 7 * kTicksPerDay), spell(next));
    }
  }
  for_all([] {
    const auto rule = WeekRule(*rc::gen::inRange<std::size_t>(0, kWeekRules.spellings.size()));
    const Index monday = 4 + 7 * *rc::gen::inRange<Index>(-6000, 6000);
    RC_ASSERT(monday_of(week_of(monday + 6, rule), rule).value_or(0) == monday);
  });
}

TEST(Times, TimesOfDayHaveManySpellings) {
  const Times colons = times_in("date;time|2022-03-13;10:10:10|2022-03-13;18:30:00");
  for (const char* table :
       {"date;time|13/03/2022;10.10.10|13/03/2022;18.30.00",
        "time;date|10.10.10;2022-03-13|18.30.00;2022-03-13", "t|13.3.2022 10.10.10|13.3.2022 18.30",
        "t|2022-03-13T10.10.10|2022-03-13 18h30"})
    EXPECT_THAT(times_in(table).ticks(), testing::ElementsAreArray(colons.ticks())) << table;
  EXPECT_EQ(times_in("date;time|2022-03-13;18.00|2022-03-13;18.30").ticks()[1], colons.ticks()[1]);
  EXPECT_EQ(times_in("t|20220313T183000").ticks()[0], colons.ticks()[1]);
  const Times digits = times_in("date;time|2022-03-13;0|2022-03-13;1830");
  EXPECT_EQ(digits.ticks()[1], colons.ticks()[1]);
  EXPECT_EQ(written_row(digits, digits.ticks()[1] + kAnHour / 2), "2022-03-13;1900");
  const Times market = times_in("date;hour|2022-11-06;2|2022-11-06;25");
  EXPECT_EQ(market.ticks()[0], market.ticks()[1]);
  EXPECT_EQ(times_in("date;time|13.03.22;18.30.00", DateOrder::dmy).ticks()[0], colons.ticks()[1]);
}

TEST(Times, UnixTimesSkipWeekends) {
  std::string table = "t";
  for (Tick day = 0; day < 19; ++day) {  // From Monday 2024-01-01.
    if (day % 7 < 5) table += fmt::format("|{}", 1'704'067'200 + day * 86'400);
  }
  const Times times = times_in(table);
  EXPECT_EQ(times.text(Calendar::of(times.ticks(), true)->next(times.ticks().back())),
            "1705881600");
}

TEST(Times, CountersStayNumbers) {
  for (const auto& [first, last] : {std::pair{1, 3},
                                    {100'000, 100'999},
                                    {2000, 2020},
                                    {202'001, 202'199},
                                    {202'150, 202'153},
                                    {198'510, 198'520},
                                    {100'000'000, 100'000'009}}) {
    std::string table = "t";
    for (int number = first; number <= last; ++number) table += fmt::format("|{}", number);
    EXPECT_FALSE(times_in(table).clock().dated()) << first;
  }
  for (const char* table : {"t|202020|202120", "t|1580515200000|1580515200100", "t|4000000001",
                            "t|2020013122|2020013123|2020013200", "t|2000|2000.5|2001",
                            "t|2000.08|2000.09|2000.25", "t|2000.042|2000.125|2000.208"}) {
    EXPECT_FALSE(times_in(table).clock().dated()) << table;
  }
}

TEST(Times, LaterFilesMustFitNumberedDates) {
  const std::pair<const char*, const char*> cases[]{{"t|202052", "t|202155"},
                                                    {"t|202052", "t|2020-12-22"},
                                                    {"t|1580515200", "t|1580515200000"},
                                                    {"t|1580515200000", "t|1580515200"},
                                                    {"t|2020013113", "t|2020-01-31 13:30"},
                                                    {"t|2020013113", "t|1e300"}};
  for (const auto& tables : cases) {
    EXPECT_THAT(error_of([&] { times_under(times_in(tables.first).clock(), tables.second); }),
                HasSubstr("does not fit the model's times"));
  }
}

TEST(Times, WritingDropsNoPrecision) {
  const Times months = times_in("t|2020-01");
  const Tick start = months.ticks()[0];
  EXPECT_EQ(months.text(start + kTicksPerDay), "2020-01-02");
  EXPECT_EQ(months.text(start + 1000), "2020-01-01 00:00:00.001");
  const auto columns = months.write(std::vector{start, start + kAnHour, start});
  EXPECT_EQ(columns[0].text(2), "2020-01-01 00:00");
  EXPECT_EQ(columns[0].texts.size(), 2);
}

TEST(Times, TheRepeatedHourOfAutumnIsTwoInstants) {
  const Times times =
      times_in("t|2020-10-25T01:00+02:00|2020-10-25T02:00+0200|2020-10-25T02:00+01:00");
  const Tick first = times.parse("2020-10-24T23:00Z", "--cutoff");
  EXPECT_THAT(times.ticks(), ElementsAre(first, first + kAnHour, first + 2 * kAnHour));
  EXPECT_EQ(times.text(first + 3 * kAnHour), "2020-10-25T03:00+01:00");
  EXPECT_EQ(times.parse("2020-10-25 03:00", "--cutoff"), first + 3 * kAnHour);
  EXPECT_THAT(times_under(times.clock(), "t|2020-10-24 18:00-05:00").ticks(), ElementsAre(first));
}

TEST(Times, LaterFilesFollowTheClock) {
  const Times days = times_in("t|31/01/2020");
  EXPECT_EQ(times_under(days.clock(), "T|01/02/2020").ticks()[0], days.ticks()[0] + kTicksPerDay);
  EXPECT_EQ(times_under(days.clock(), "t|20200131").ticks()[0], days.ticks()[0]);
  EXPECT_EQ(times_under(days.clock(), "t|43861").ticks()[0], days.ticks()[0]);
  EXPECT_EQ(days.parse("01/02/2020", "--cutoff"), days.ticks()[0] + kTicksPerDay);
  const Clock tenths = times_in("t|0.5").clock();
  EXPECT_THAT(times_under(tenths, "t|20200131").ticks(), ElementsAre(202001310));
  EXPECT_THAT(error_of([&] { times_under(tenths, "t|0.25"); }),
              HasSubstr("has more decimals than"));
  EXPECT_EQ(times_in("t|Jan-20|Jan-21", DateOrder::mdy).text(0), "1970-01");
}

TEST(Times, WhatIsUnclearIsRefused) {
  const std::pair<const char*, const char*> cases[]{
      {"t|1|NA", "row 1, column 't': the time is missing"},
      {"t|1|2|x", "'x' is not a plain number"},
      {"t|9223372036854775808", "too large"},
      {"t|1e300", "too large"},
      {"t|999|1,000", "a decimal or a thousands comma"},
      {"t|2020-01-31|soon", "'soon' is not a date"},
      {"t|2021-W55", "is not a date"},
      {"t|2021-W01|2021-W02|2021-W53", "week 53 of 2021 does not fit"},
      {"year;week|2021;0|2022;54", "does not fit the other weeks"},
      {"date;time|2020-01-31;18.00|2020-01-31;18.50", "is not an hour"},
      {"t|31/01/2020|01/31/2020", "--date-format"},
      {"t|01/01/2020|01/02/2020|01/01/2021", "--date-format"},
      {"t|Jan-20|Jan-21|Jan-22", "a day or in a year"},
      {"t|Jan-01|Feb-01", "a day or in a year"},
      {"t|2020-01-31 13:00Z|2020-01-31 14:00", "has no time zone"},
      {"year;day|2020;5", "do not make a time"},
      {"a;b|2020;13", "column 'b': '13' is not a month"},
      {"year;month;day|2021;2;29", "'29' is not a day of 2021-02"},
      {"date;hour|2020-01-31;25", "is not an hour"},
      {"date;hour|2020-01-31 13:00;13", "has a time of day already"},
  };
  for (const auto& refused : cases) {
    const std::string error = error_of([&] { times_in(refused.first); });
    EXPECT_THAT(error, HasSubstr(refused.second)) << refused.first;
    EXPECT_THAT(error, Not(HasSubstr("--categorical")));
  }
  EXPECT_THROW((void)times_in("t|2020-01-31").parse("01/02/2020", "--cutoff"), UsageError);
  EXPECT_THROW((void)times_in("t|1").parse("1.5", "--cutoff"), UsageError);
}

TEST(Times, WhatIsWrittenReadsBack) {
  for_all([] {
    using Look = std::pair<std::string, Tick>;  // With the finest unit that it can hold.
    const auto [table, unit] = *rc::gen::element<Look>(
        Look{"t|0.125", 1}, Look{"t|2020Q1", 1}, Look{"t|2020-W05", kTicksPerDay},
        Look{"t|20200131", kAnHour}, Look{"t|2020-01-31T13:00-03:30|2020-01-31T14:00-03:30", 1000},
        Look{"date;hour|2020-01-31;24", kAnHour}, Look{"date;time|2020-01-31;13:05", 1},
        Look{"day;month;year|1;Jan;2020", kTicksPerDay});
    const Times times = times_in(table);
    const Tick reach = 50'000 * kTicksPerDay / unit;
    auto ticks = *rc::gen::container<std::vector<Tick>>(rc::gen::inRange(-reach, reach));
    for (Tick& tick : ticks) tick *= unit;
    RC_PRE(!ticks.empty());

    Frame frame;
    frame.rows = std::ssize(ticks);
    frame.columns = times.write(ticks);
    Columns columns(frame, {});
    const Times again(columns, times.clock(), std::nullopt);
    RC_ASSERT(std::vector(again.ticks().begin(), again.ticks().end()) == ticks);
  });
}

}  // namespace
}  // namespace shoal::test
