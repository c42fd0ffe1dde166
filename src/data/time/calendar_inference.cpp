// How a Calendar is found from ticks.

#include <algorithm>
#include <functional>
#include <numeric>

#include "data/time/calendar.h"
#include "data/time/usual_step.h"
#include "io/dates/civil.h"

namespace shoal {
namespace {

/// The share of rows that a grid must hold for the rest to count as strays.
constexpr double kGridShare = 0.8;

double share_in_phase(std::span<const Tick> ticks, Tick step, Tick phase) {
  return share_of(ticks, [&](Tick tick) { return civil::floor_mod(tick, step) == phase; });
}

/// Where most of the last few ticks lie in their step or, with jitter, the middle one does. A
/// round time is preferred to one that is as likely.
Tick grid_phase(std::span<const Tick> ticks, Tick step) {
  const Tick phase = recent_phase(ticks, step);
  const auto recent = recent_ticks(ticks);
  // A series may move to another weekday for good.
  if (const Tick last = civil::floor_mod(ticks.back(), step);
      ticks.size() > 3 && share_in_phase(ticks.last(3), step, last) == 1)
    return last;
  if (share_in_phase(recent, step, phase) >= 0.5) return phase;
  const auto centred = [&](WideTick tick) {
    return civil::floor_mod(tick - phase + step / 2, step) - step / 2;
  };
  std::vector<Tick> offsets;
  for (const Tick tick : recent) offsets.push_back(centred(tick));
  std::ranges::sort(offsets);
  if (centred(0) >= offsets.front() && centred(0) <= offsets.back()) return 0;
  return civil::floor_mod(WideTick{phase} + offsets[offsets.size() / 2], step);
}

/// Whether rows lie beside their steps, rather than as strays between them.
bool has_moved_rows(std::span<const Tick> ticks, Tick step, Tick slack) {
  const std::vector<Tick> gaps = differences(ticks);
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    const Tick rest = gaps[i] % step;
    const bool crowded = std::min({gaps[i == 0 ? 0 : i - 1], gaps[i],
                                   gaps[std::min(i + 1, gaps.size() - 1)]}) <= step / 2;
    if (rest != 0 && std::min(rest, step - rest) <= slack && !crowded) return true;
  }
  return false;
}

/// That of most rows, unless the latest have changed to another.
MonthRule latest_month_rule(std::span<const Tick> ticks) {
  const MonthRule usual = MonthRule::fit(ticks);
  const auto latest = ticks.last(std::min<std::size_t>(ticks.size(), 3));
  if (usual.share(latest, 6 * kTicksPerDay) > 0) return usual;
  const MonthRule changed = MonthRule::fit(latest);
  return changed.share(latest) == 1 ? changed : usual;
}

/// The rule of most rows, if they are a month or more apart.
std::optional<MonthRule> likely_month_rule(std::span<const std::span<const Tick>> series) {
  Index lead = 0;
  for (const auto ticks : series) {
    for (const Tick gap : differences(ticks)) lead += gap > 21 * kTicksPerDay ? 1 : -1;
  }
  if (lead <= 0) return std::nullopt;
  std::vector<Tick> rows;
  for (const auto ticks : series) rows.insert(rows.end(), ticks.begin(), ticks.end());
  std::ranges::sort(rows);
  return MonthRule::fit(rows);
}

}  // namespace

std::optional<Calendar> Calendar::of(std::span<const Tick> ticks, bool dated) {
  const std::vector<Tick> gaps = differences(ticks);
  if (gaps.empty()) return std::nullopt;
  const Tick step = usual_step(gaps, dated);
  if (!dated) return of_step(ticks, step, dated);

  const auto mostly_from = [&](Index days) {
    return share_of(gaps, [&](Tick gap) { return gap >= days * kTicksPerDay; }) > 0.5;
  };
  if (mostly_from(8)) {
    const MonthRule rule = mostly_from(21) ? latest_month_rule(ticks) : MonthRule::fit_parts(ticks);
    auto monthly = of_months(ticks, rule, share_of(gaps, [&](Tick gap) { return gap == step; }));
    if (monthly) return monthly;
  }
  Calendar calendar = of_step(ticks, step, dated);
  // Monday, Wednesday and Friday are days with some closed, though the usual gap is two.
  if (const Tick divisor = common_divisor(gaps);
      divisor < step && step < civil::kWeek && !calendar.origin_) {
    if (Calendar finer = of_step(ticks, divisor, dated); finer.closes()) return finer;
  }
  return calendar;
}

std::optional<Calendar> Calendar::of_months(std::span<const Tick> ticks, MonthRule rule,
                                            double rival_share) {
  const bool halves = rule.earlier_day > 0;
  const double exact = rule.share(ticks);
  const std::vector<Tick> months = rule.periods_of(ticks);
  const std::vector<Tick> gaps = differences(months);
  // Two or three rows fall on the days of half months by chance.
  const bool one_a_month = gaps.size() > 12 && gaps.size() + 1 == ticks.size() &&
                           std::ranges::min(gaps) == std::ranges::max(gaps);
  const bool fits = halves ? std::ssize(gaps) > rule.periods_per_month() && exact > 0.5
                           : one_a_month || rule.share(ticks, 6 * kTicksPerDay) >= kGridShare;
  if (gaps.empty() || !fits || (rival_share >= kGridShare && exact < rival_share)) {
    return std::nullopt;
  }
  Calendar calendar(halves ? 1 : usual_step(gaps, false), true);
  calendar.months_ = rule;
  if (rule.business || exact < 1) calendar.slack_ = 31 * kTicksPerDay;
  const Tick phase = recent_phase(months, calendar.step_);
  if (share_in_phase(months, calendar.step_, phase) >= kGridShare) calendar.origin_ = phase;
  return calendar;
}

Calendar Calendar::of_step(std::span<const Tick> ticks, Tick step, bool dated) {
  Calendar calendar(step, dated);
  if (has_moved_rows(ticks, step, step / 3)) calendar.slack_ = step / 3;
  const bool can_close = dated && kTicksPerDay % step == 0 && step >= civil::kSecond;
  constexpr Tick kMonday = 4 * kTicksPerDay;
  const Tick origin = grid_phase(ticks, step) + (can_close ? kMonday : 0);

  std::vector<Index> slots;
  Index held = 0;
  for (const Tick tick : ticks) {
    const auto [slot, on_step] = calendar.place(tick, origin);
    if (!on_step) continue;
    ++held;
    if (can_close && (slots.empty() || slots.back() != slot))
      slots.push_back(static_cast<Index>(slot));
  }
  if (static_cast<double>(held) < kGridShare * static_cast<double>(ticks.size())) return calendar;
  const auto follows = [&](Tick from, Tick to) { return calendar.steps_between(from, to); };
  const bool drifts = held < std::ssize(ticks) &&
                      std::ranges::adjacent_find(ticks, std::not_fn(follows)) == ticks.end();
  if (drifts) return calendar;
  calendar.origin_ = origin;
  if (can_close) calendar.open_ = OpeningTimes::find(slots, kTicksPerDay / step);
  return calendar;
}

std::optional<Calendar> Calendar::prevailing(std::span<const std::span<const Tick>> series,
                                             std::optional<MonthRule> months, bool dated) {
  constexpr Index kPairsPerStray = 20;
  std::vector<Tick> starts;
  std::vector<Tick> gaps;
  Index pairs = 0;
  const auto position = [&](Tick tick) { return months ? months->period_of(tick) : tick; };
  const auto on_rule = [&](Tick tick) { return !months || months->in(position(tick)) == tick; };
  for (const auto ticks : series) {
    for (std::size_t i = 1; i < ticks.size(); ++i) {
      const auto gap = narrow_tick(WideTick{position(ticks[i])} - position(ticks[i - 1]));
      pairs += ticks[i] > ticks[i - 1] ? 1 : 0;
      if (!gap || *gap <= 0 || !on_rule(ticks[i - 1]) || !on_rule(ticks[i])) continue;
      starts.push_back(position(ticks[i - 1]));
      gaps.push_back(*gap);
    }
  }
  if (pairs < kPairsPerStray) return std::nullopt;
  const Tick step = prevailing_divisor(gaps, pairs - pairs / kPairsPerStray);
  if (step == 0) return std::nullopt;

  Calendar calendar(step, dated);
  calendar.months_ = months;
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    if (gaps[i] % step != 0) continue;
    const Tick phase = civil::floor_mod(starts[i], step);
    if (calendar.origin_.value_or(phase) != phase) {  // Each series counts from its own rows.
      calendar.origin_.reset();
      break;
    }
    calendar.origin_ = phase;
  }
  return calendar;
}

Calendar Calendar::common(std::span<const std::span<const Tick>> series, bool dated) {
  std::vector<Tick> all;
  for (const auto ticks : series) all.insert(all.end(), ticks.begin(), ticks.end());
  sort_distinct(all);
  Calendar calendar(dated ? kTicksPerDay : 1, dated);
  if (all.size() < 2) return calendar;

  if (dated) {
    if (const MonthRule rule = MonthRule::fit(all); rule.share(all) == 1) calendar.months_ = rule;
  }
  const auto step_of = [&](std::span<const Tick> ticks) {
    return common_divisor(calendar.months_ ? differences(calendar.months_->periods_of(ticks))
                                           : differences(ticks));
  };
  Tick within = 0;
  for (const auto ticks : series) within = std::gcd(within, step_of(ticks));
  const Tick across = step_of(all);
  calendar.step_ = within == 0 ? across : within;
  if (calendar.step_ == across)
    calendar.origin_ = calendar.months_ ? calendar.months_->period_of(all[0]) : all[0];

  const auto months = dated && !calendar.months_ ? likely_month_rule(series) : calendar.months_;
  auto coarse = prevailing(series, months, dated);
  if (!coarse && months && !calendar.months_) coarse = prevailing(series, std::nullopt, dated);
  if (coarse && coarse->step_ticks() > calendar.step_ticks()) return *coarse;
  return calendar;
}

}  // namespace shoal
