#pragma once

#include "data/time/clock.h"
#include "io/dates/civil.h"

namespace shoal {

/// Whether some country's clocks could change at this local time: in the night before a Sunday, or
/// around the midnight before a Friday, in spring or autumn. Clocks that are put back then show an
/// hour twice.
inline bool may_change_clocks(Tick tick) {
  const Tick from_eleven = tick + civil::kHour;
  const Index day = civil::day_of(from_eleven);
  const int month = civil::date_of(day).month;
  const Index hours = civil::weekday(day) == 6 ? 5 : civil::weekday(day) == 4 ? 2 : 0;
  return from_eleven - day * civil::kDay < hours * civil::kHour &&
         ((month >= 2 && month <= 4) || (month >= 9 && month <= 11));
}

}  // namespace shoal
