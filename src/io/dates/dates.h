#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/names.h"
#include "io/dates/date_style.h"

namespace shoal {

/// The order of the parts of a date that is all numbers and does not start with a four-digit year.
enum class DateOrder { dmy, mdy, ymd };
constexpr Names<DateOrder, 3> kDateOrders{"date format", {"dmy", "mdy", "ymd"}};
constexpr std::array<DateOrder, 3> kEveryDateOrder{DateOrder::dmy, DateOrder::mdy, DateOrder::ymd};

/// Takes one of kDateOrders, or a pattern such as %d/%m/%Y or DD.MM.YYYY for its order. %b-%y is
/// mdy.
DateOrder parse_date_order(std::string_view format);

/// Days since 1970 on the clock as written, with the time of day as the fraction.
///
/// Reads 2020-01-31, 2020-01, 31/01/2020, 31.1.20, 31 Jan 2020, January 31, 2020, Jan 2020 and
/// 01/2020, after any weekday and followed by any of 13:05, 13.05, T13:05:59.5Z, 1:05 PM and 13:05
/// +01:00. The zone is not applied.
std::optional<double> parse_date(std::string_view text, DateOrder order);

/// A column that is known to hold times may also have 2020Q1, Q1 2020, 2020-W05, 2020M01, Jan-20,
/// 20200131, 202001 and an hour with no minutes. Among features these could be codes.
enum class DateUse { feature, time };

struct Moment {
  std::int64_t micros = 0;      ///< From 1970, on the clock as written.
  std::optional<int> offset{};  ///< Minutes ahead of UTC, if it names a zone.

  /// If it is written as one. Only a whole column shows the WeekRule, so `micros` is then 0.
  std::optional<Week> week{};

  bool operator==(const Moment&) const = default;
};

struct Stamp {
  Moment moment{};
  DateStyle style{};             ///< The nearest to how it was written.
  bool needs_order = false;      ///< Another DateOrder may read it differently.
  bool could_lack_year = false;  ///< Jan-20, which is read as January 2020.
};

std::optional<Stamp> parse_stamp(std::string_view text, DateOrder order, DateUse use);

/// 13:05, 13.05.59, 13h05, 13:05:59.5+01:00 or 1 PM, as a time on 1970-01-01. A bare number is
/// none.
std::optional<Stamp> parse_time_of_day(std::string_view text);

/// From 1 for "Jan" or "january".
std::optional<int> parse_month_name(std::string_view text);

/// Days since 1970, with the time of day as the fraction.
double fractional_days(const Moment& moment);

}  // namespace shoal
