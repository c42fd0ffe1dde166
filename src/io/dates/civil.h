#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/index.h"

// The Gregorian calendar, on days counted from 1970-01-01.
namespace shoal::civil {

/// In microseconds.
constexpr std::int64_t kSecond = 1'000'000;
constexpr std::int64_t kMinute = 60 * kSecond;
constexpr std::int64_t kHour = 60 * kMinute;
constexpr std::int64_t kDay = 24 * kHour;
constexpr std::int64_t kWeek = 7 * kDay;

constexpr std::array<std::string_view, 12> kMonthNames{
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};

/// `divisor` is positive.
template <class Integer>
constexpr Index floor_mod(Integer value, Index divisor) {
  const auto rest = static_cast<Index>(value % divisor);
  return rest < 0 ? rest + divisor : rest;
}

template <class Integer>
constexpr Integer floor_div(Integer value, Index divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

struct Date {
  int year = 1970;
  int month = 1;
  int day = 1;
};

constexpr Index day_of(std::int64_t micros) {
  return floor_div(micros, kDay);
}

constexpr Date date_of(Index day) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  return {static_cast<int>(date.year()), static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day()))};
}

/// Months are counted from January of year 0.
constexpr Index month_of(Date date) {
  return Index{date.year} * 12 + date.month - 1;
}

constexpr Index first_day(Index month) {
  const auto date = std::chrono::year(floor_div(month, 12)) / int(floor_mod(month, 12) + 1) / 1;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

constexpr Index days_in(Index month) {
  return first_day(month + 1) - first_day(month);
}

/// None if there is no such date.
constexpr std::optional<Index> day_from(Date date) {
  const Index month = month_of(date);
  if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > days_in(month)) {
    return std::nullopt;
  }
  return first_day(month) + date.day - 1;
}

/// As POSIX has it.
constexpr int full_year(int two_digits) {
  return two_digits + (two_digits < 69 ? 2000 : 1900);
}

/// Whether digits that could as well be a code or a count pass for a year.
constexpr bool is_likely_year(Index year) {
  return year >= 1800 && year < 2200;
}

/// Monday is 0.
constexpr Index weekday(Index day) {
  return floor_mod(day + 3, 7);
}

}  // namespace shoal::civil
