#include "data/series/spacing.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "base/examples.h"

namespace shoal {

GapSummary::GapSummary(std::span<const Tick> ticks, const Calendar& calendar) {
  const Index rows = std::ssize(ticks);
  Index widest = 1;
  for (Index i = 1; i < rows && !off_calendar; ++i) {
    const Index steps = calendar.steps_between(ticks[i - 1], ticks[i]).value_or(0);
    if (steps < 1) off_calendar = i;
    absent += std::clamp<Index>(steps - 1, 0, Index{1} << 40);
    if (steps > widest) std::tie(widest, widest_gap) = std::pair(steps, i);
  }
  if (!off_calendar && !calendar.closes() && 4 * absent <= rows) usual = Gaps::missing;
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
  const bool targets_are_inputs = schema.targets_are_inputs();
  std::vector<std::pair<Kind, std::string>> found(data.groups.size(), {kNone, ""});
  std::atomic<bool> may_mean_zero{false};
  pool.for_each(data.groups.size(), [&](Index group) {
    std::vector<Index> rows = data.groups.rows(group);
    // The rows after the last target are then steps to forecast.
    while (targets_are_inputs && !rows.empty() && !data.encoder.has_target(rows.back()))
      rows.pop_back();
    const std::vector<Tick> ticks = ticks_of(data, rows);
    const auto calendar = Calendar::of(ticks, schema.clock->dated());
    if (!calendar) return;
    const GapSummary gaps(ticks, *calendar);
    const auto before = [&](Index i) { return data.times->text(ticks[i - 1]); };
    const auto after = [&](Index i) { return data.times->text(ticks[i]); };
    if (const auto i = gaps.off_calendar) {
      found[group] = {
          kUneven, fmt::format("{}, but not between {} and {}",
                               calendar->describe(schema.clock->decimals), before(*i), after(*i))};
    } else if (gaps.absent > 0) {
      if (targets_are_inputs && !calendar->closes()) may_mean_zero = true;
      found[group] = {gaps.usual == Gaps::missing && targets_are_inputs ? kKeptInPlace : kClosedUp,
                      fmt::format("{} {} missing; the longest gap is from {} to {}",
                                  count_of(gaps.absent, "step"), gaps.absent == 1 ? "is" : "are",
                                  before(gaps.widest_gap), after(gaps.widest_gap))};
    }
  });

  std::array<Examples, kNone> examples;
  for (const Index group : data.groups.sorted()) {
    if (found[group].first != kNone)
      examples[found[group].first].add(data.groups.id(group), found[group].second);
  }
  constexpr std::array<std::array<std::string_view, 2>, kNone> kWords{{
      {"rows are absent", "these steps are treated as missing values (--gaps missing)"},
      {"rows are absent",
       "these steps are skipped, so lags count rows rather than time (--gaps skip)"},
      {"rows are unevenly spaced",
       "each row is treated as one step, however far it is from the last (--gaps skip)"},
  }};
  std::vector<std::string> warnings;
  for (const Kind kind : {kKeptInPlace, kClosedUp, kUneven}) {
    if (examples[kind].empty()) continue;
    warnings.push_back(fmt::format(
        "{}: {}{}; {}{}", data.frame->source, kWords[kind][0],
        examples[kind].text(!schema.by.empty()), kWords[kind][1],
        kind != kUneven && may_mean_zero ? ". If an absent row means 0, use --gaps zero" : ""));
  }
  return warnings;
}

}  // namespace shoal
