#include "data/table/repeated_rows.h"

#include <algorithm>
#include <cmath>

#include "data/time/clock_change.h"

namespace shoal {

bool are_copies(const Frame& frame, Index a, Index b) {
  return std::ranges::all_of(frame.columns, [&](const Column& column) {
    if (column.kind == Column::Kind::skipped) return true;
    if (column.kind == Column::Kind::text)
      return level_key(column.text(a)) == level_key(column.text(b));
    return column.number(a) == column.number(b) ||
           (std::isnan(column.number(a)) && std::isnan(column.number(b)));
  });
}

bool RepeatedHours::explains(Index first) {
  const Tick tick = at(first);
  const Clock& clock = times_.clock();
  if (!clock.dated() || clock.applies_zones || !may_change_clocks(tick) || tick == last_)
    return false;
  const auto later = std::ranges::find_if(rows_.subspan(first),
                                          [&](Index row) { return times_.ticks()[row] > tick; });
  const bool is_hourly = (first > 0 && tick - at(first - 1) <= civil::kHour) ||
                         (later != rows_.end() && times_.ticks()[*later] - tick <= civil::kHour);
  if (tick - start_ > 150 * civil::kDay) start_ = tick;
  last_ = tick;
  return is_hourly && tick - start_ < civil::kHour;
}

}  // namespace shoal
