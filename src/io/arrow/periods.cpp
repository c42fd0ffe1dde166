#include "io/arrow/periods.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include <fmt/format.h>

#include "io/arrow/time_text.h"
#include "io/dates/civil.h"

namespace shoal {

std::optional<PeriodFrequency> PeriodFrequency::of(std::string_view name) {
  // A multiple, as in 15min, makes a period longer but leaves the count as it is.
  name.remove_prefix(std::min(name.find_first_not_of("0123456789"), name.size()));
  const std::size_t dash = std::min(name.find('-'), name.size());
  const std::string_view unit = name.substr(0, dash);
  // What follows a dash is the month in which a year ends, or the day on which a week does.
  const auto end_among = [&](std::string_view all) {
    const std::size_t at = all.find(name.substr(dash));
    return at == std::string_view::npos ? std::nullopt : std::optional(static_cast<Index>(at / 4));
  };
  const auto months = end_among("-DEC-NOV-OCT-SEP-AUG-JUL-JUN-MAY-APR-MAR-FEB-JAN");
  const auto days = end_among("-SUN-MON-TUE-WED-THU-FRI-SAT");
  // The second name of each pair is that of pandas before 2.2.
  if ((unit == "Y" || unit == "A") && months) return PeriodFrequency(Unit::month, 12, -*months);
  if (unit == "Q" && months) return PeriodFrequency(Unit::month, 3, -*months);
  if (unit == "W" && days) return PeriodFrequency(Unit::day, 7, *days - 10);
  if (name == "M") return PeriodFrequency(Unit::month, 1);
  if (name == "D") return PeriodFrequency(Unit::day, 1);
  if (name == "B") return PeriodFrequency(Unit::weekday, 1, 3);  // 1970 began on a Thursday.
  if (name == "h" || name == "H") return PeriodFrequency(Unit::tick, 3600);
  if (name == "min" || name == "T") return PeriodFrequency(Unit::tick, 60);
  if (name == "s" || name == "S") return PeriodFrequency(Unit::tick, 1);
  if (name == "ms" || name == "L") return PeriodFrequency(Unit::tick, 1, 0, 1000);
  if (name == "us" || name == "U") return PeriodFrequency(Unit::tick, 1, 0, 1'000'000);
  if (name == "ns" || name == "N") return PeriodFrequency(Unit::tick, 1, 0, 1'000'000'000);
  return std::nullopt;
}

std::string PeriodFrequency::spell_start(Index ordinal) const {
  if (ordinal == std::numeric_limits<Index>::min()) return "";
  const Index farthest = unit_ == Unit::tick ? std::numeric_limits<Index>::max() : 3'000'000;
  if (std::abs(ordinal) > farthest / length_) return fmt::format("period {}", ordinal);
  const Index start = ordinal * length_ + shift_;
  if (unit_ == Unit::tick) return spell_moment(start, in_a_second_, std::nullopt);
  if (unit_ == Unit::day) return spell_day(start);
  if (unit_ == Unit::weekday)
    return spell_day(7 * civil::floor_div(start, 5) + civil::floor_mod(start, 5) - shift_);
  return fmt::format("{:04}-{:02}-01", 1970 + civil::floor_div(start, 12),
                     1 + civil::floor_mod(start, 12));
}

}  // namespace shoal
