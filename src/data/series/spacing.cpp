#include "data/series/spacing.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "base/examples.h"

namespace shoal {

Spacing::Spacing(std::span<const Tick> ticks, const Calendar& calendar) {
  const Index rows = std::ssize(ticks);
  Index widest = 1;
  for (Index i = 1; i < rows && !stray; ++i) {
    const Index steps = calendar.steps_between(ticks[i - 1], ticks[i]).value_or(0);
    if (steps < 1) stray = i;
    absent += std::clamp<Index>(steps - 1, 0, Index{1} << 40);
    if (steps > widest) std::tie(widest, widest_gap) = std::pair(steps, i);
  }
  if (!stray && !calendar.closes() && 4 * absent <= rows) usual = Gaps::missing;
}

std::vector<Tick> ticks_of(const Dataset& data, std::span<const Index> rows) {
  std::vector<Tick> ticks(rows.size());
  std::ranges::transform(rows, ticks.begin(), [&](Index row) { return data.times->ticks()[row]; });
  return ticks;
}

std::string of_id(const Schema& schema, std::string_view id) {
  return schema.by.empty() ? "" : " of " + quote(id);
}

std::vector<std::string> describe_gaps(const Dataset& data, ThreadPool& pool) {
  enum Kind { kKeptInPlace, kClosedUp, kUneven, kNone };
  const Schema& schema = data.schema();
  if (schema.sequence) return {};  // Its times only order the rows.
  std::vector<std::pair<Kind, std::string>> found(data.groups.size(), {kNone, ""});
  std::atomic<bool> any_open{false};
  pool.for_each(data.groups.size(), [&](Index group) {
    std::vector<Index> rows = data.groups.rows(group);
    while (schema.forecasts() && !rows.empty() && !data.encoder.has_target(rows.back()))
      rows.pop_back();
    const std::vector<Tick> ticks = ticks_of(data, rows);
    const auto calendar = Calendar::of(ticks, schema.clock->dated());
    if (!calendar) return;
    const Spacing spacing(ticks, *calendar);
    const auto between = [&](Index i) {
      return fmt::format("between {} and {}", data.times->text(ticks[i - 1]),
                         data.times->text(ticks[i]));
    };
    if (spacing.stray) {
      found[group] = {kUneven,
                      fmt::format("{}, but not {}", calendar->describe(schema.clock->decimals),
                                  between(*spacing.stray))};
    } else if (spacing.absent > 0) {
      if (!calendar->closes()) any_open = true;
      found[group] = {
          spacing.usual == Gaps::missing && schema.forecasts() ? kKeptInPlace : kClosedUp,
          fmt::format("{}, the most {}", count_of(spacing.absent, "step"),
                      between(spacing.widest_gap))};
    }
  });

  std::array<Examples, kNone> examples;
  for (const Index group : data.groups.sorted()) {
    if (found[group].first != kNone)
      examples[found[group].first].add(data.groups.id(group), found[group].second);
  }
  constexpr std::array<std::array<std::string_view, 2>, kNone> kWords{{
      {"rows are absent", "these gaps keep their place as missing values (--gaps missing)"},
      {"rows are absent", "these gaps are closed up, so lags count rows (--gaps skip)"},
      {"rows are unevenly spaced",
       "they are taken in their order, whatever the gaps (--gaps skip)"},
  }};
  std::vector<std::string> warnings;
  for (const Kind kind : {kKeptInPlace, kClosedUp, kUneven}) {
    if (examples[kind].empty()) continue;
    warnings.push_back(fmt::format("{}: {}{}; {}{}", data.frame->source, kWords[kind][0],
                                   examples[kind].text(!schema.by.empty()), kWords[kind][1],
                                   schema.forecasts() && kind != kUneven && any_open
                                       ? ". If an absent row means 0, use --gaps zero"
                                       : ""));
  }
  return warnings;
}

}  // namespace shoal
