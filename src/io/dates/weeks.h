#pragma once

#include <optional>
#include <span>

#include "base/index.h"
#include "base/names.h"

namespace shoal {

/// How a year's weeks are numbered. Those before `fixed_52` have whole weeks, and week 1 holds the
/// year's first such weekday. With those after it, a week that the new year splits counts twice.
enum class WeekRule {
  iso,        ///< Thursday.
  wednesday,  ///< Weeks from Sunday, as in epidemiology.
  sunday,     ///< The years with 53 weeks are those of the 4-5-4 retail calendar.
  monday,
  tuesday,
  friday,
  saturday,
  fixed_52,
  sunday_from_1,  ///< A spreadsheet's WEEKNUM.
  monday_from_1,
  sunday_from_0,  ///< strftime's %U.
  monday_from_0,  ///< %W.
};
constexpr Names<WeekRule, 12> kWeekRules{
    "numbering of weeks",
    {"iso", "first-wednesday", "first-sunday", "first-monday", "first-tuesday", "first-friday",
     "first-saturday", "52", "sunday-from-1", "monday-from-1", "sunday-from-0", "monday-from-0"}};

struct Week {
  static constexpr int kMostInYear = 54;

  int year = 1970;
  int number = 1;

  bool operator==(const Week&) const = default;
  bool operator<(const Week& other) const {
    return year != other.year ? year < other.year : number < other.number;
  }
};

/// Weeks that follow one another get Mondays that do, so only ISO's are exact dates. None if the
/// year has no such week.
std::optional<Index> monday_of(Week week, WeekRule rule);
Week week_of(Index day, WeekRule rule);

/// The rule that has all of these distinct, rising weeks, and skips the fewest at the turns of the
/// year. Of equals it is the first.
std::optional<WeekRule> fit_week_rule(std::span<const Week> weeks);

}  // namespace shoal
