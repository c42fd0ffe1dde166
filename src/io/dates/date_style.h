#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/dates/weeks.h"

namespace shoal {

/// One of the looks of ISO 8601 and its relatives. Times are microseconds from 1970, as written.
struct DateStyle {
  enum class Unit { day, week, month, quarter };

  Unit unit = Unit::day;
  std::string_view mark = "-";  ///< A literal that follows the year: "-", "", "M", "-W", " Q".
  char time_mark = ' ';
  int time_parts = 0;  ///< How many of hour, minute and second.
  int decimals = 0;    ///< Of the second.
  WeekRule weeks = WeekRule::iso;
  std::string zone{};  ///< What follows the time: "Z", "+01:00".

  /// Adds the parts that `micros` needs to be written exactly.
  void widen(std::int64_t micros);
  [[nodiscard]] std::string write(std::int64_t micros) const;
  /// The time of day alone.
  [[nodiscard]] std::string write_time(std::int64_t micros) const;
};

}  // namespace shoal
