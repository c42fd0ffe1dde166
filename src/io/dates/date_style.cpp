#include "io/dates/date_style.h"

#include <algorithm>

#include <fmt/format.h>

#include "io/dates/civil.h"

namespace shoal {
namespace {

bool starts_unit(Index day, DateStyle::Unit unit) {
  if (unit == DateStyle::Unit::day) return true;
  if (unit == DateStyle::Unit::week) return civil::weekday(day) == 0;
  const civil::Date date = civil::date_of(day);
  return date.day == 1 && (unit == DateStyle::Unit::month || date.month % 3 == 1);
}

}  // namespace

void DateStyle::widen(std::int64_t micros) {
  const Index time = civil::floor_mod(micros, civil::kDay);
  if (time != 0 || !starts_unit(civil::day_of(micros), unit)) {
    unit = Unit::day;
    if (!mark.empty()) mark = "-";
  }
  if (time == 0) return;
  if (time_parts == 0 || time % civil::kHour != 0) time_parts = std::max(time_parts, 2);
  if (time % civil::kMinute != 0) time_parts = 3;
  int needed = 0;
  for (Index place = civil::kSecond; time % place != 0; place /= 10) ++needed;
  if (needed > decimals) decimals = round_up(needed, 3);
}

std::string DateStyle::write(std::int64_t micros) const {
  const Index day = civil::day_of(micros);
  if (unit == Unit::week) {
    const Week week = week_of(day, weeks);
    return fmt::format("{:04}{}{:02}", week.year, mark, week.number);
  }
  const civil::Date date = civil::date_of(day);
  if (unit == Unit::quarter) return fmt::format("{:04}{}{}", date.year, mark, (date.month + 2) / 3);
  if (unit == Unit::month) return fmt::format("{:04}{}{:02}", date.year, mark, date.month);
  const auto text = fmt::format("{1:04}{0}{2:02}{0}{3:02}", mark, date.year, date.month, date.day);
  return time_parts == 0 ? text : text + time_mark + write_time(micros);
}

std::string DateStyle::write_time(std::int64_t micros) const {
  const Index time = civil::floor_mod(micros, civil::kDay);
  std::string text =
      fmt::format("{:02}:{:02}:{:02}.{:06}000", time / civil::kHour, time / civil::kMinute % 60,
                  time / civil::kSecond % 60, time % civil::kSecond);
  text.resize(decimals > 0 ? 9 + decimals : 3 * std::max(time_parts, 1) - 1);
  return text + zone;
}

}  // namespace shoal
