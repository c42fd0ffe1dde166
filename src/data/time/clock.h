#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/int128.h"
#include "base/names.h"
#include "io/dates/dates.h"

namespace shoal {

/// A moment. For dates it counts microseconds from 1970; for numbers, units of their last decimal.
using Tick = std::int64_t;
constexpr Tick kTicksPerDay = Tick{86'400} * 1'000'000;

/// Holds sums and differences of ticks, which may use all 64 bits.
using WideTick = Int128;

constexpr std::optional<Tick> narrow_tick(WideTick wide) {
  const auto tick = static_cast<Tick>(wide);
  return tick == wide ? std::optional(tick) : std::nullopt;
}

/// How a model reads its time columns, so that every file gives the same ticks for the same time.
struct Clock {
  /// Those after `date` are dates that are written as numbers.
  enum class Kind {
    number,
    date,
    hour_digits,
    minute_digits,
    second_digits,
    week_digits,
    unix_seconds,
    unix_milliseconds,
    decimal_year,
    quarter_digits,
    month_digits,
    day_digits,
    day_number  ///< As spreadsheets count days, from 1899-12-30.
  };

  std::vector<std::string> columns;
  Kind kind = Kind::number;
  Index decimals = 0;                     ///< Of numbers.
  std::optional<DateOrder> date_order{};  ///< If the training file needed one.
  bool applies_zones = false;             ///< Else times are taken on the clock as written.
  WeekRule weeks = WeekRule::iso;

  /// The first release took these for plain numbers.
  [[nodiscard]] bool is_later_kind() const { return kind > Kind::decimal_year; }
  [[nodiscard]] bool dated() const { return kind != Kind::number; }
};
constexpr Names<Clock::Kind, 13> kClockKinds{
    "kind of time",
    {"number", "date", "YYYYMMDDHH", "YYYYMMDDHHMM", "YYYYMMDDHHMMSS", "YYYYWW", "Unix seconds",
     "Unix milliseconds", "decimal year", "YYYYQ", "YYMM", "YYYYDDD", "day number"}};

}  // namespace shoal
