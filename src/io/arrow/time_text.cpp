#include "io/arrow/time_text.h"

#include <cmath>

#include <fmt/format.h>

#include "io/dates/civil.h"

namespace shoal {

std::string spell_day(Index day) {
  constexpr Index kFarthest = 3'000'000;  // Beyond the years that any reader of dates takes.
  if (std::abs(day) > kFarthest) return fmt::format("day {}", day);
  const civil::Date date = civil::date_of(day);
  return fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
}

std::string spell_time_of_day(Index ticks, Index in_a_second) {
  const Index seconds = ticks / in_a_second;
  std::string text =
      fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (ticks % in_a_second == 0) return text;
  text += "." + fmt::to_string(in_a_second + ticks % in_a_second).substr(1);
  return text.erase(text.find_last_not_of('0') + 1);
}

std::string spell_moment(Index ticks, Index in_a_second, std::optional<Index> ahead) {
  const Index in_a_day = 86'400 * in_a_second;
  const Index local = civil::floor_mod(ticks, in_a_day) + 60 * ahead.value_or(0) * in_a_second;
  const Index time = civil::floor_mod(local, in_a_day);
  std::string day =
      spell_day(civil::floor_div(ticks, in_a_day) + civil::floor_div(local, in_a_day));
  if (!ahead) return time == 0 ? day : day + ' ' + spell_time_of_day(time, in_a_second);
  return fmt::format("{} {}{}{:02}:{:02}", day, spell_time_of_day(time, in_a_second),
                     *ahead < 0 ? '-' : '+', std::abs(*ahead) / 60, std::abs(*ahead) % 60);
}

}  // namespace shoal
