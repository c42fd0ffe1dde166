#include "io/dates/weeks.h"

#include <algorithm>
#include <array>

#include "io/dates/civil.h"

namespace shoal {
namespace {

/// Under every rule, that year's first week gets this Monday.
constexpr int kAnchorYear = 2020;
constexpr Index kAnchorMonday = *civil::day_from({2019, 12, 30});

struct WeekNumbers {
  int first = 1;
  int last = 52;

  [[nodiscard]] Index count() const { return last + 1 - first; }
  [[nodiscard]] bool has(int number) const { return number >= first && number <= last; }
};

WeekNumbers weeks_in(int year, WeekRule rule) {
  if (rule == WeekRule::fixed_52) return {};
  constexpr std::array<Index, kWeekRules.spellings.size()> kWeekdays{3, 2, 6, 0, 1, 4,
                                                                     5, 0, 6, 0, 6, 0};
  const Index start = civil::first_day(civil::month_of({year}));
  const Index days = civil::first_day(civil::month_of({year + 1})) - start;
  const Index before =
      civil::floor_mod(kWeekdays.at(static_cast<std::size_t>(rule)) - civil::weekday(start), 7);
  const auto whole = static_cast<int>(ceil_div(days - before, 7));
  const int split = rule > WeekRule::fixed_52 && before > 0 ? 1 : 0;
  return rule >= WeekRule::sunday_from_0 ? WeekNumbers{1 - split, whole}
                                         : WeekNumbers{1, whole + split};
}

}  // namespace

std::optional<Index> monday_of(Week week, WeekRule rule) {
  const WeekNumbers numbers = weeks_in(week.year, rule);
  if (!numbers.has(week.number)) return std::nullopt;
  Index since = week.number - numbers.first;
  for (int year = kAnchorYear; year < week.year; ++year) since += weeks_in(year, rule).count();
  for (int year = week.year; year < kAnchorYear; ++year) since -= weeks_in(year, rule).count();
  return kAnchorMonday + 7 * since;
}

Week week_of(Index day, WeekRule rule) {
  Index since = civil::floor_div(day - kAnchorMonday, 7);
  int year = kAnchorYear;
  while (since < 0) since += weeks_in(--year, rule).count();
  while (since >= weeks_in(year, rule).count()) since -= weeks_in(year++, rule).count();
  return {year, weeks_in(year, rule).first + static_cast<int>(since)};
}

std::optional<WeekRule> fit_week_rule(std::span<const Week> weeks) {
  std::optional<WeekRule> best;
  Index fewest = 0;
  for (std::size_t i = 0; i < kWeekRules.spellings.size(); ++i) {
    const auto rule = static_cast<WeekRule>(i);
    const auto exists = [&](Week week) { return weeks_in(week.year, rule).has(week.number); };
    if (!std::ranges::all_of(weeks, exists)) continue;
    Index skipped = 0;
    for (std::size_t j = 1; j < weeks.size(); ++j) {
      const Week before = weeks[j - 1];
      const Week after = weeks[j];
      if (after.year != before.year + 1 || before.number < 52 || after.number > 1) continue;
      skipped += weeks_in(before.year, rule).last - before.number + after.number -
                 weeks_in(after.year, rule).first;
    }
    if (!best || skipped < fewest) std::tie(best, fewest) = std::pair(rule, skipped);
  }
  return best;
}

}  // namespace shoal
