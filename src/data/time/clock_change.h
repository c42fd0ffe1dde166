#pragma once

#include "data/time/clock.h"
#include "io/dates/civil.h"

namespace shoal {

/// Whether some country's clocks could change at this local time: on a Sunday's first hours, or the
/// hour before them, in spring or autumn. Clocks that are put back then show an hour twice.
inline bool may_change_clocks(Tick tick) {
  const Tick from_eleven = tick + civil::kHour;
  const Index day = civil::day_of(from_eleven);
  const int month = civil::date_of(day).month;
  return civil::weekday(day) == 6 && from_eleven - day * civil::kDay < 5 * civil::kHour &&
         ((month >= 2 && month <= 4) || (month >= 9 && month <= 11));
}

}  // namespace shoal
