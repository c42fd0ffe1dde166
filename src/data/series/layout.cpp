#include "data/series/layout.h"

#include <algorithm>

#include "base/append.h"

namespace shoal {
namespace {

Index longest_cycle(const Calendar& calendar) {
  constexpr Index kMultipleOfUsualSeasons = 840;
  const std::vector<Index> seasons = calendar.seasons();
  return seasons.empty() ? kMultipleOfUsualSeasons : seasons.back();
}

}  // namespace

Layout::Layout(const Dataset& data, const Timeline& timeline, const Spacing& spacing,
               bool refuses_strays, Series& series)
    : data_(data),
      timeline_(timeline),
      spacing_(spacing),
      refuses_strays_(refuses_strays),
      series_(series),
      cycle_(longest_cycle(spacing.calendar)),
      most_absent_(spacing.gaps == Gaps::zero ? kEndOfTime
                                              : 1000 + 10 * std::ssize(timeline.ticks())) {}

void Layout::add(Tick tick, Index row) {
  if (row != Series::kClosed && closed_ >= cycle_) {
    series_.ticks.resize(series_.steps() - closed_ / cycle_ * cycle_);
    series_.rows.resize(series_.ticks.size());
  }
  closed_ = row == Series::kClosed ? closed_ + 1 : 0;
  series_.ticks.push_back(last_ = tick);
  series_.rows.push_back(row);
}

void Layout::pass_step() {
  last_ = spacing_.calendar.next(last_);
  const bool is_open = !is_closed(last_);
  if (!skips()) add(last_, is_open ? Series::kAbsent : Series::kClosed);
  passed_ += is_open ? 1 : 0;
}

void Layout::pass_steps(Index count) {
  const bool too_many =
      count > most_absent_ || (spacing_.absent > most_absent_ && !refuses_strays_);
  const Index kept = too_many ? count % cycle_ : count;
  passed_ += std::min(count - kept, Index{1} << 32);
  for (Index i = 0; i < kept; ++i) pass_step();
}

void Layout::add_history(std::span<const Index> rows, std::span<const Tick> ticks) {
  const std::size_t usual =
      rows.size() + std::min<std::size_t>(rows.size(), 2 * data_.schema().horizon);
  series_.ticks.reserve(usual);
  series_.rows.reserve(usual);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Tick tick = ticks[i];
    if (spacing_.steps[i] == 0 && !skips()) {
      if (!refuses_strays_) continue;
      fail(
          "{}: the time {}{} falls between steps ({}), so --gaps {} has no place for it; mend it, "
          "or use --gaps skip",
          data_.locate_time(rows[i]), data_.times->text(tick), of_id(data_.schema(), series_.id),
          spacing_.calendar.describe(data_.schema().clock->decimals), kGaps[spacing_.gaps]);
    }
    if (spacing_.steps[i] > 1) pass_steps(spacing_.steps[i] - 1);
    add(tick, rows[i]);
    const auto later = std::span(spacing_.steps).subspan(i + 1);
    const std::size_t without_gap =
        std::ranges::find_if(later, [](Index steps) { return steps != 1; }) - later.begin();
    append(series_.ticks, ticks.subspan(i + 1, without_gap));
    append(series_.rows, rows.subspan(i + 1, without_gap));
    i += without_gap;
    last_ = ticks[i];
  }
  series_.history = series_.steps();
  series_.absent = passed_;
}

void Layout::add_until_origin(std::span<const Index> rows) {
  const Calendar& calendar = spacing_.calendar;
  for (const Index row : skips() ? std::span<const Index>() : rows) {
    const Tick tick = data_.times->ticks()[row];
    const Index steps = calendar.steps_between(last_, tick).value_or(0);
    if (steps == 0) continue;
    pass_steps(steps - 1);
    add(tick, row);
  }
  const Tick first = timeline_.first_ahead(spacing_);
  if (ticks_between(last_, first) / calendar.step_ticks() > static_cast<double>(most_absent_) ||
      (skips() && spacing_.strays > 0 && spacing_.is_shared)) {
    if (!skips()) pass_steps((calendar.steps_between(last_, first).value_or(1) - 1) % cycle_);
    last_ = std::max(last_, timeline_.origin());
  }
  while (calendar.next(last_) < first) pass_step();
  if (spacing_.gaps != Gaps::zero) return;
  series_.history = series_.steps() - closed_;
  series_.absent = passed_;
}

void Layout::add_horizon(const Dataset& source, std::span<const Index> rows) {
  const Calendar& calendar = spacing_.calendar;
  const double reach =
      skips() ? reach_after(std::span(series_.ticks).first(series_.history), calendar) : 0;
  const auto is_next = [&](Tick tick) {
    const auto steps = calendar.steps_between(last_, tick);
    return steps == 1 || (skips() && ticks_between(last_, tick) <= reach);
  };
  // A plan often lists every day, whatever the calendar is.
  const bool takes_any_time = skips() && (!calendar.closes() || spacing_.strays > 0);
  const auto is_no_step = [&](Index row) {
    const Tick tick = source.times->ticks()[row];
    return tick <= last_ || (!takes_any_time && !calendar.steps_between(last_, tick)) ||
           (is_closed(tick) && !source.encoder.has_target(row));
  };
  for (Tick open = last_; std::ssize(series_.ahead) < data_.schema().horizon;) {
    while (!rows.empty() && is_no_step(rows.front())) rows = rows.subspan(1);
    if (!rows.empty() && is_next(source.times->ticks()[rows.front()])) {
      add(source.times->ticks()[rows.front()], rows.front());
      rows = rows.subspan(1);
    } else if (const Tick tick = calendar.next(last_);
               !is_closed(tick) || ticks_between(open, tick) > 800.0 * kTicksPerDay) {
      add(tick, Series::kAbsent);
    } else {
      pass_step();
      continue;
    }
    open = last_;
    series_.ahead.push_back(series_.steps() - 1);
  }
}

void Layout::add_padding(Index steps) {
  for (Index i = 0; i < steps; ++i) add(spacing_.calendar.next(last_), Series::kAbsent);
}

}  // namespace shoal
