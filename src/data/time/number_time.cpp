#include "data/time/number_time.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "data/time/month_rule.h"
#include "data/time/usual_step.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

constexpr Index kMostTimeDecimals = 6;

std::string_view take_digit_run(std::string_view& text) {
  const auto run = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(run.size());
  return run;
}

bool take_any_of(std::string_view& text, std::string_view marks) {
  if (text.empty() || marks.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

/// Millionths in a unit of the last of `decimals`.
Tick last_decimal_size(Index decimals) {
  Tick size = 1;
  for (Index i = std::max<Index>(decimals, 0); i < kMostTimeDecimals; ++i) size *= 10;
  return size;
}

/// What YYYYMMDDHHMMSS is divided by to leave the digits of `kind`.
Tick dropped_digits(Clock::Kind kind) {
  return kind == Clock::Kind::hour_digits ? 10'000 : kind == Clock::Kind::minute_digits ? 100 : 1;
}

std::optional<Tick> read_date_digits(Tick digits, Clock::Kind kind) {
  if (!civil::is_likely_year(digits / (10'000'000'000 / dropped_digits(kind)))) return std::nullopt;
  digits *= dropped_digits(kind);
  const auto pair = [&](Tick place) { return static_cast<int>(digits / place % 100); };
  const auto day = civil::day_from(
      {static_cast<int>(digits / 10'000'000'000), pair(100'000'000), pair(1'000'000)});
  if (!day || digits % 1'000'000 > 240'000 || pair(100) > 59 || pair(1) > 59) return std::nullopt;
  return *day * civil::kDay + pair(10'000) * civil::kHour + pair(100) * civil::kMinute +
         pair(1) * civil::kSecond;
}

/// A year's digits, and then those of a period in it: 20201, 2001 or 2020031.
struct YearAndPeriod {
  Tick size;   ///< What the year is multiplied by.
  int months;  ///< In a period; 0 for a day.

  static std::optional<YearAndPeriod> of(Clock::Kind kind) {
    if (kind == Clock::Kind::quarter_digits) return YearAndPeriod{10, 3};
    if (kind == Clock::Kind::month_digits) return YearAndPeriod{100, 1};
    return kind == Clock::Kind::day_digits ? std::optional(YearAndPeriod{1000, 0}) : std::nullopt;
  }

  [[nodiscard]] std::optional<Tick> read(Tick digits) const {
    const Tick period = digits % size - 1;
    Tick year = digits / size;
    if (months == 1) year = year < 100 ? civil::full_year(static_cast<int>(year)) : 0;
    if (!civil::is_likely_year(year) || period < 0) return std::nullopt;
    const Index day = civil::first_day(12 * year + period * months) + (months == 0 ? period : 0);
    return day < civil::first_day(12 * (year + 1)) ? std::optional(day * civil::kDay)
                                                   : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> write(Tick micros) const {
    const Index day = civil::day_of(micros);
    const civil::Date date = civil::date_of(day);
    const Tick period =
        months == 0 ? day - civil::first_day(Index{12} * date.year) : (date.month - 1) / months;
    const Tick digits = (months == 1 ? date.year % 100 : date.year) * size + period + 1;
    return read(digits) == micros ? std::optional(fmt::format("{:04}", digits)) : std::nullopt;
  }
};

/// Whether rising dates pass from one year's last period to the next one's first, where a counter
/// would have gone on.
bool turns_year(std::span<const Tick> ticks, const YearAndPeriod& form) {
  const Tick longest = civil::kDay * std::max(4, 31 * form.months);
  const auto year = [](Tick tick) { return civil::date_of(civil::day_of(tick)).year; };
  return ticks.size() > 3 && std::ranges::adjacent_find(ticks, [&](Tick a, Tick b) {
                               return year(b) > year(a) && b - a <= longest;
                             }) != ticks.end();
}

/// 1970-01-01 as a spreadsheet counts days.
constexpr Tick kDayNumberOfEpoch = 25'569;

/// The fraction is rounded to the minute if four decimals would be, and else to the second.
std::optional<Tick> read_day_number(NumberTime number) {
  const Tick millionths = number.tick(kMostTimeDecimals).value_or(0);
  // Before March 1900, spreadsheets count a leap day that never was.
  if (millionths < Tick{61} * 1'000'000 || millionths > Tick{110'000} * 1'000'000)
    return std::nullopt;
  constexpr Tick kMillionth = civil::kDay / 1'000'000;
  const Tick exact = (millionths - kDayNumberOfEpoch * 1'000'000) * kMillionth;
  const auto rounded = [&](Tick unit) { return civil::floor_div(exact + unit / 2, unit) * unit; };
  const Tick error = kMillionth * last_decimal_size(std::max<Index>(number.decimals(), 4)) / 2;
  const Tick minute = rounded(civil::kMinute);
  return std::abs(minute - exact) <= error ? minute : rounded(civil::kSecond);
}

/// The start of a month, rounded or cut to two decimals or more.
std::optional<Tick> read_decimal_year(Tick millionths, Index decimals) {
  if (!civil::is_likely_year(millionths / 1'000'000)) return std::nullopt;
  const Index month = (millionths * 12 + 500'000) / 1'000'000;
  const Tick error = std::abs(millionths * 12 - month * 1'000'000);
  if (error >= 12 * last_decimal_size(std::max<Index>(decimals, 2))) return std::nullopt;
  return civil::first_day(month) * civil::kDay;
}

/// Whether these come from YYYYWW rather than from a counter or from months.
bool are_evident_weeks(std::span<const NumberTime> numbers) {
  std::vector<Week> weeks;
  for (const NumberTime number : numbers) {
    const auto week = number.week();
    if (!week) return false;
    weeks.push_back(*week);
  }
  std::sort(weeks.begin(), weeks.end());
  if (std::ranges::max(weeks, {}, &Week::number).number <= 12 || !fit_week_rule(weeks))
    return false;
  const int year = weeks.front().year;
  if (year == weeks.back().year)
    return year >= 1990 && year < 2100 && fit_week_rule(weeks) == WeekRule::iso;
  const auto is_turn = [](Week a, Week b) {
    return a.number >= 52 && b.number <= 1 && b.year == a.year + 1;
  };
  return std::ranges::adjacent_find(weeks, is_turn) != weeks.end();
}

/// A count of steps seldom starts so high, and if it does, its next numbers are the same either
/// way. Earlier ones must show the lengths of the months.
bool are_evident_day_numbers(std::span<const Tick> ticks) {
  if (ticks.empty() || std::ranges::adjacent_find(ticks) != ticks.end()) return false;
  const auto year = [](Tick tick) { return civil::date_of(civil::day_of(tick)).year; };
  return (year(ticks.front()) >= 1950 && year(ticks.back()) >= 1990 && year(ticks.back()) < 2080) ||
         (ticks.size() > 12 && MonthRule::fit(ticks).share(ticks) == 1);
}

bool are_evident_unix_times(std::span<const Tick> ticks) {
  const std::vector<Tick> gaps = differences(ticks);
  const bool whole_days = !gaps.empty() && common_divisor(gaps) % civil::kDay == 0;
  return (whole_days || ticks.front() >= 1'000'000'000 * civil::kSecond) &&
         ticks.back() <= 4'000'000'000 * civil::kSecond &&
         std::ranges::all_of(gaps, [](Tick gap) { return gap >= civil::kSecond; });
}

/// Rising. Empty unless all of `numbers` are dates of this form.
std::vector<Tick> read_number_dates(std::span<const NumberTime> numbers, const NumberDate& form) {
  std::vector<Tick> ticks;
  for (const NumberTime number : numbers) {
    const auto tick = form.read(number);
    if (!tick) return {};
    ticks.push_back(*tick);
  }
  std::ranges::sort(ticks);
  return ticks;
}

}  // namespace

std::optional<NumberTime> NumberTime::parse(std::string_view text) {
  const bool negative = text.starts_with('-');
  take_any_of(text, "+-");
  const std::string_view whole = take_digit_run(text);
  const std::string_view fraction = take_any_of(text, ".,") ? take_digit_run(text) : "";
  std::int16_t exponent = 0;
  if (take_any_of(text, "eE")) {
    take_any_of(text, "+");
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exponent);
    if (error != std::errc{}) return std::nullopt;
    text.remove_prefix(end - text.data());
  }
  if (!text.empty() || (whole.empty() && fraction.empty())) return std::nullopt;

  const auto digit = [&](Index i) {
    if (i < 0 || i >= std::ssize(whole) + std::ssize(fraction)) return 0;
    return (i < std::ssize(whole) ? whole[i] : fraction[i - std::ssize(whole)]) - '0';
  };
  constexpr WideTick kBeyondTicks = WideTick{Index{1} << 50} * (Index{1} << 50);
  const Index kept = std::ssize(whole) + exponent + kMostTimeDecimals;
  WideTick size = 0;
  for (Index i = 0; i < kept && size < kBeyondTicks; ++i) size = size * 10 + digit(i);
  if (digit(kept) >= 5) size += 1;
  NumberTime time;
  time.millionths_ = negative ? -size : size;
  return time;
}

Index NumberTime::decimals() const {
  Index count = kMostTimeDecimals;
  for (auto rest = static_cast<Index>(millionths_ % 1'000'000); count > 0 && rest % 10 == 0;
       rest /= 10) {
    --count;
  }
  return count;
}

std::optional<Tick> NumberTime::tick(Index decimals) const {
  return narrow_tick(millionths_ / last_decimal_size(decimals));
}

std::optional<Week> NumberTime::week() const {
  const Tick digits = decimals() == 0 ? tick(0).value_or(0) : 0;
  if (!civil::is_likely_year(digits / 100) || digits % 100 > Week::kMostInYear) return std::nullopt;
  return Week{static_cast<int>(digits / 100), static_cast<int>(digits % 100)};
}

std::string write_number_time(Tick tick, Index decimals, char decimal_mark) {
  std::string text = fmt::format("{:0{}}", tick, decimals + (tick < 0 ? 2 : 1));
  if (decimals > 0) text.insert(text.end() - decimals, decimal_mark);
  return text;
}

Clock::Kind NumberDate::kind_of(std::span<const NumberTime> numbers) {
  using enum Clock::Kind;
  if (numbers.empty()) return number;
  for (const Clock::Kind kind : {hour_digits, minute_digits, second_digits}) {
    const auto fits = [&](NumberTime time) { return NumberDate{kind}.read(time).has_value(); };
    const Index count = std::ranges::count_if(numbers, fits);
    // A mistyped date does not make Unix times of the others.
    if (2 * count > std::ssize(numbers)) return count == std::ssize(numbers) ? kind : number;
  }
  if (are_evident_weeks(numbers)) return week_digits;
  for (const Clock::Kind kind : {unix_seconds, unix_milliseconds}) {
    const std::vector<Tick> ticks = read_number_dates(numbers, {kind});
    if (!ticks.empty() && are_evident_unix_times(ticks)) return kind;
  }
  for (const Clock::Kind kind : {quarter_digits, month_digits, day_digits}) {
    const std::vector<Tick> ticks = read_number_dates(numbers, {kind});
    const bool are_recent_days =
        kind == day_digits && !ticks.empty() && ticks.front() > 20 * 365 * civil::kDay;
    if (are_recent_days || turns_year(ticks, *YearAndPeriod::of(kind))) return kind;
  }
  if (are_evident_day_numbers(read_number_dates(numbers, {day_number}))) return day_number;
  const std::vector<Tick> months = read_number_dates(numbers, {decimal_year});
  const bool evident =
      months.size() > 2 && std::ranges::adjacent_find(months) == months.end() &&
      std::ranges::any_of(numbers, [](NumberTime time) { return time.decimals() >= 2; });
  return evident ? decimal_year : number;
}

std::optional<Tick> NumberDate::read(NumberTime number) const {
  if (kind == Clock::Kind::decimal_year) {
    return read_decimal_year(number.tick(kMostTimeDecimals).value_or(0), number.decimals());
  }
  if (kind == Clock::Kind::day_number) return read_day_number(number);
  if (const auto form = YearAndPeriod::of(kind))
    return number.decimals() == 0 ? form->read(number.tick(0).value_or(0)) : std::nullopt;
  if (kind == Clock::Kind::week_digits) {
    const auto week = number.week();
    const auto day = week ? monday_of(*week, weeks) : std::nullopt;
    return day ? std::optional(*day * civil::kDay) : std::nullopt;
  }
  const Index finest = kind == Clock::Kind::unix_seconds ? 6 : is_unix() ? 3 : 0;
  const auto value = number.tick(finest);
  if (!value || number.decimals() > finest) return std::nullopt;

  if (!is_unix()) return read_date_digits(*value, kind);
  // The range spans a factor of 1000, so that seconds never pass for milliseconds.
  constexpr Tick kEarliest = 100'000'000 * civil::kSecond;
  return *value >= kEarliest && *value < 1000 * kEarliest ? value : std::nullopt;
}

std::optional<std::string> NumberDate::write(Tick micros) const {
  if (is_unix()) {
    const Index extra = kind == Clock::Kind::unix_seconds ? 0 : 3;
    const Index places = std::clamp<Index>(decimals, 0, kMostTimeDecimals - extra);
    return write_number_time(micros / last_decimal_size(places + extra), places, decimal_mark);
  }
  if (const auto form = YearAndPeriod::of(kind)) return form->write(micros);
  Index day = civil::day_of(micros);
  if (kind == Clock::Kind::day_number) {
    Index places = 0;
    Tick unit = civil::kDay;
    for (; places < kMostTimeDecimals && micros % unit != 0; ++places) unit /= 10;
    return write_number_time((micros + kDayNumberOfEpoch * civil::kDay + unit / 2) / unit, places,
                             decimal_mark);
  }
  if (kind == Clock::Kind::week_digits) {
    if (micros != (day - civil::weekday(day)) * civil::kDay) return std::nullopt;
    const Week week = week_of(day, weeks);
    return fmt::format("{}{:02}", week.year, week.number);
  }
  if (kind == Clock::Kind::decimal_year) {
    const Index month = civil::month_of(civil::date_of(day));
    if (micros != civil::first_day(month) * civil::kDay) return std::nullopt;
    const Index places = std::clamp<Index>(decimals, 2, kMostTimeDecimals);
    const Tick scaled = (month * (1'000'000 / last_decimal_size(places)) + 6) / 12;
    return write_number_time(scaled, places, decimal_mark);
  }
  if (ends_day_at_24 && micros - day * civil::kDay < civil::kHour) --day;
  const civil::Date date = civil::date_of(day);
  const Tick seconds = (micros - day * civil::kDay) / civil::kSecond;
  const Tick time = seconds / 3600 * 10'000 + seconds / 60 % 60 * 100 + seconds % 60;
  const Tick digits =
      (Tick{date.year} * 10'000 + Tick{date.month} * 100 + date.day) * 1'000'000 + time;
  return std::to_string(digits / dropped_digits(kind));
}

}  // namespace shoal
