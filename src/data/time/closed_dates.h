#pragma once

#include <bitset>
#include <span>

#include "data/time/calendar.h"

namespace shoal {

/// The dates that have no rows in any year: a closed season, or a fixed holiday.
struct ClosedDates {
  static constexpr Index kDates = 366;

  /// Those for which the distinct, rising `ticks` of a file are evidence.
  static ClosedDates find(std::span<const Tick> ticks, const Calendar& calendar);

  [[nodiscard]] bool has(Tick tick) const;

  std::bitset<kDates> dates{};  ///< By their place in a leap year.
};

/// What the rows of all series say about the times at which a file has rows.
struct FileCalendar {
  Calendar steps{};
  ClosedDates closed{};
};

}  // namespace shoal
