#include "data/series/timeline.h"

#include <algorithm>

#include "data/time/clock_change.h"
#include "data/time/usual_step.h"

namespace shoal {
namespace {

/// Without ever holding every row's.
void add_distinct_ticks(const Dataset& data, std::vector<Tick>& all) {
  std::size_t distinct = all.size();
  std::size_t next = 0;  // The rows of a series mostly have one known time after another.
  for (const Tick tick : data.times->ticks()) {
    if (next < distinct && all[next++] == tick) continue;
    if (distinct == all.size() && (all.empty() || tick > all.back())) {
      all.push_back(tick);
      ++distinct;
      continue;
    }
    next = std::ranges::upper_bound(std::span(all).first(distinct), tick) - std::span(all).begin();
    if (next > 0 && all[next - 1] == tick) continue;
    all.push_back(tick);
    if (all.size() < 2 * distinct + 4096) continue;
    sort_distinct(all);
    distinct = all.size();
  }
  if (distinct < all.size()) sort_distinct(all);
}

/// Of some series, spread over the ids.
std::vector<std::vector<Tick>> sample_series(const Dataset& data, Tick until,
                                             std::optional<Index> sampled_rows) {
  constexpr Index kMostSeries = 200;
  std::vector<Index> groups = data.groups.sorted();
  if (sampled_rows)
    std::erase_if(groups, [&](Index group) { return data.groups.rows(group)[0] >= *sampled_rows; });
  const Index stride = std::max<Index>(1, std::ssize(groups) / kMostSeries);
  std::vector<std::vector<Tick>> sample;
  for (Index i = 0; i < std::ssize(groups); i += sample.empty() ? 1 : stride) {
    std::vector<Tick> own = ticks_of(data, data.groups.rows(groups[i]));
    std::erase_if(own, [&](Tick tick) { return tick > until; });
    if (!own.empty()) sample.push_back(std::move(own));
  }
  return sample;
}

/// How badly some series keep to a calendar.
struct Misfit {
  /// A row between steps counts as several absent ones, and as many more if it cannot be left out,
  /// or if the job `fills` gaps with zeros.
  Misfit(std::span<const std::span<const Tick>> series, const Calendar& calendar, bool fills) {
    constexpr Index kLongGap = 60;  // Longer ones tell no more, and may be mistyped years.
    for (const auto ticks : series) {
      const Spacing spacing(ticks, calendar);
      const Index stray = fills ? 1000 : spacing.has_few_strays() && spacing.strays <= 2 ? 5 : 30;
      for (const Index steps : spacing.steps)
        absent += steps == 0 ? stray : std::min(steps - 1, kLongGap);
      pairs += std::ssize(ticks) - 1;
      strays += spacing.strays;
    }
  }

  Index absent = 0;
  Index pairs = 0;  ///< Of neighbouring rows.
  Index strays = 0;
};

}  // namespace

Spacing::Spacing(std::span<const Tick> ticks, Calendar calendar)
    : calendar(std::move(calendar)), steps(ticks.size(), 1) {
  const std::optional<Tick> plain_step = this->calendar.plain_step();
  for (std::size_t i = 1, last = 0; i < ticks.size(); ++i) {
    // On a plain grid, a step follows the one before.
    if (plain_step && last > 0 && WideTick{ticks[i]} - ticks[last] == *plain_step) {
      last = i;
      continue;
    }
    steps[i] = this->calendar.steps_between(ticks[last], ticks[i]).value_or(0);
    if (steps[i] > 0) last = i;
    strays += steps[i] == 0 ? 1 : 0;
    absent += std::clamp<Index>(steps[i] - 1, 0, Index{1} << 32);
  }
}

Timeline::Timeline(const Dataset& part, std::optional<Gaps> gaps, std::optional<Tick> cutoff,
                   const Dataset* future)
    : data_(part.whole()), gaps_(gaps), dated_(part.schema().clock->dated()) {
  const Dataset& data = data_;
  const auto ticks = data.times->ticks();
  for (Index row = 0; row < std::ssize(ticks); ++row) {
    if (ticks[row] > end_ && data.encoder.has_target(row)) end_ = ticks[row];
  }
  if (end_ == std::numeric_limits<Tick>::min()) end_ = std::ranges::max(ticks);
  Tick until = cutoff.value_or(end_);
  end_ = std::max(end_, until);

  std::vector<Tick> all;
  add_distinct_ticks(data, all);
  ticks_.assign(all.begin(), std::ranges::upper_bound(all, until));
  const bool are_years = data.schema().clock->decimals == 0 && !ticks_.empty() &&
                         civil::is_likely_year(ticks_.front()) &&
                         civil::is_likely_year(ticks_.back());
  has_one_origin_ = dated_ || are_years || gaps == Gaps::zero || data.has_totals();
  find_calendar(until, part.sampled_rows());
  if (future != nullptr) {
    add_distinct_ticks(future->whole(), all);
    std::erase_if(
        all, [&](Tick tick) { return tick <= until && !std::ranges::binary_search(ticks_, tick); });
  }
  if (dated_ && calendar_.steps.is_anchored() && has_holes(all)) find_closures(all);
  // A log has no rows for its last steps if all were zero, but the future shows where it ends.
  if (const auto next = std::ranges::upper_bound(all, until);
      gaps == Gaps::zero && future != nullptr && next != all.end() &&
      ticks_between(until, *next) <= reach_after(ticks_, calendar_.steps))
    end_ = until = *next - 1;
  find_origin(until);
}

void Timeline::find_calendar(Tick until, std::optional<Index> sampled_rows) {
  const std::vector<std::vector<Tick>> sample = sample_series(data_, until, sampled_rows);
  const std::vector<std::span<const Tick>> series(sample.begin(), sample.end());
  const auto& trained = data_.schema().calendar;
  // With zeros, the rows of one series are no evidence that it closes.
  const bool may_close =
      gaps_ != Gaps::zero || (data_.groups.size() > 1 && !data_.schema().has_own_calendars);

  // It takes the first that leaves the fewest steps absent.
  Index fewest = kEndOfTime;
  const auto consider = [&](const std::optional<Calendar>& calendar, bool is_known = false) {
    if (!calendar || (calendar->closes() && !may_close)) return;
    const Misfit misfit(series, *calendar, gaps_ == Gaps::zero);
    if (misfit.absent >= fewest) return;
    calendar_.steps = *calendar;
    // A few rows fit a coarser calendar by chance.
    constexpr Index kFewPairs = 20;
    fewest = is_known && misfit.pairs < kFewPairs && misfit.strays == 0 ? 0 : misfit.absent;
  };
  if (trained) consider(trained->steps, true);
  // All rows together show the most. The longest series shows the step where others lie beside it,
  // and the common divisor where all are sparse or out of phase.
  std::span<const Tick> longest;
  for (const auto own : series) longest = own.size() > longest.size() ? own : longest;
  if (fewest > 0) consider(Calendar::of(ticks_, dated_));
  if (fewest > 0 && longest.size() < ticks_.size()) consider(Calendar::of(longest, dated_));
  if (fewest > 0) consider(Calendar::common(series, dated_));

  if (!dated_ || !may_close || !calendar_.steps.is_anchored()) return;
  if (has_holes(ticks_)) {
    find_usual_hours();
    calendar_.closed = ClosedDates::find(ticks_, usual_hours_.value_or(calendar_.steps));
  }
  if (!trained || calendar_.steps.step_ticks() != trained->steps.step_ticks()) return;
  const auto was_closed = [&](Tick tick) { return trained->closed.has(tick); };
  if (std::ranges::none_of(ticks_, was_closed)) calendar_.closed.dates |= trained->closed.dates;
}

bool Timeline::has_holes(std::span<const Tick> ticks) const {
  return std::ranges::adjacent_find(ticks, [&](Tick a, Tick b) {
           return ticks_between(a, b) > calendar_.steps.step_ticks() &&
                  calendar_.steps.steps_between(a, b) > 1;
         }) != ticks.end();
}

void Timeline::find_usual_hours() {
  if (calendar_.steps.closes()) return;
  constexpr Tick kLately = 8 * civil::kWeek;
  const std::span<const Tick> latest(std::ranges::lower_bound(ticks_, ticks_.back() - kLately),
                                     ticks_.end());
  for (const auto span : {ticks(), latest}) {
    const auto found = Calendar::of(span, true);
    if (!found || !found->closes() || found->step_ticks() != calendar_.steps.step_ticks()) continue;
    usual_hours_ = found;
    return;
  }
}

bool Timeline::is_closed_for_now(Tick step) const {
  if (!usual_hours_ || usual_hours_->steps_between(step - civil::kWeek, step)) return false;
  const auto has_row = [&](Tick tick) { return std::ranges::binary_search(ticks_, tick); };
  if (step <= ticks_.back()) return !has_row(step);
  // It goes on as in the last week, or as it did a year ago if it was the same then.
  constexpr Tick kYear = 52 * civil::kWeek;
  const Tick latest = step - round_up(step - ticks_.back(), civil::kWeek);
  const auto was_alike = [&](Tick tick) {
    return tick - kYear >= ticks_.front() && has_row(tick - kYear) == has_row(tick);
  };
  const bool is_yearly = was_alike(latest) || was_alike(latest - civil::kWeek);
  return !has_row(is_yearly ? step - round_up(step - ticks_.back(), kYear) : latest);
}

void Timeline::find_closures(std::span<const Tick> all) {
  const Calendar& steps = calendar_.steps;
  const auto lacks_steps = [&](Index i) { return steps.steps_between(all[i - 1], all[i]) > 1; };
  const Index past = std::ssize(ticks_);
  Index holes = 0;
  const double far = reach_after(ticks_, steps);
  for (Index i = 1; i < past; ++i)
    holes += lacks_steps(i) && !is_closed_for_now(steps.next(all[i - 1])) ? 1 : 0;
  // One series that never closes has gaps. So have a few that are sparse.
  const bool has_holidays =
      gaps_ != Gaps::zero && holes <= 2 + past / 10 &&
      (data_.groups.size() > 1 || steps.closes() || usual_hours_ || calendar_.closed.dates.any());
  for (Index i = 1; i < std::ssize(all); ++i) {
    if (!lacks_steps(i)) continue;
    const Tick first = steps.next(all[i - 1]);
    const double width = ticks_between(all[i - 1], all[i]);
    const bool is_put_forward = !data_.schema().clock->applies_zones &&
                                steps.step_ticks() <= civil::kHour &&
                                all[i] - first == civil::kHour && may_change_clocks(first);
    // A row that is years away may be mistyped.
    const double most = i < past ? 366.0 * kTicksPerDay + steps.step_ticks() : far;
    if (is_put_forward || (has_holidays && width <= most)) closures_.push_back({first, all[i]});
  }
}

void Timeline::find_origin(Tick until) {
  origin_ = until;
  first_ahead_ = until + (until < kEndOfTime ? 1 : 0);
  if (!has_one_origin_ || !calendar_.steps.is_anchored() || ticks_.empty()) return;
  origin_ = ticks_.back();
  for (first_ahead_ = calendar_.steps.next(origin_); first_ahead_ <= until;
       first_ahead_ = calendar_.steps.next(first_ahead_)) {
    if (!is_closed(first_ahead_)) origin_ = first_ahead_;
  }
}

bool Timeline::is_closed(Tick step) const {
  if (calendar_.closed.has(step) || is_closed_for_now(step)) return true;
  const auto later = std::ranges::upper_bound(closures_, step, {}, &Closure::first);
  return later != closures_.begin() && calendar_.steps.steps_between(step, (later - 1)->resume) > 0;
}

Index Timeline::count_closed(Tick tick, Index steps) const {
  if (closures_.empty() && !usual_hours_ && calendar_.closed.dates.none()) return 0;
  Index closed = 0;
  for (Index i = 0; i < std::min(steps, kMostSteps); ++i)
    closed += is_closed(tick = calendar_.steps.next(tick)) ? 1 : 0;
  return closed;
}

Spacing Timeline::spacing(std::span<const Tick> ticks) const {
  const Schema& schema = data_.schema();
  const Index rows = std::ssize(ticks);
  const Gaps usual = schema.targets_are_inputs() ? Gaps::missing : Gaps::skip;
  Spacing shared(ticks, calendar_.steps);
  shared.is_shared = true;
  shared.gaps = gaps_.value_or(usual);
  constexpr Index kRowsForANet = 10;
  const bool keeps_own = schema.has_own_calendars && rows >= kRowsForANet;
  if (schema.has_own_calendars && !gaps_ && !shared.is_regular()) shared.gaps = Gaps::skip;
  if (gaps_ == Gaps::zero || (!keeps_own && shared.is_complete())) return shared;

  const bool fits = shared.has_few_strays();
  if (!keeps_own && fits && has_one_origin_) return shared;
  Spacing own(ticks, Calendar::of(ticks, dated_).value_or(calendar_.steps));
  own.gaps = gaps_.value_or(usual);
  if (keeps_own) {
    if (!gaps_ && (!own.is_regular() || own.calendar.closes())) own.gaps = Gaps::skip;
    return own;
  }
  constexpr Index kRowsForAStep = 5;
  if (fits) return rows >= kRowsForAStep && own.is_complete() ? own : shared;
  if (own.is_regular() || (own.has_few_strays() && rows >= 2 * kRowsForANet)) return own;
  Spacing& uneven = has_one_origin_ ? shared : own;
  uneven.gaps = gaps_.value_or(Gaps::skip);
  return uneven;
}

std::vector<Tick> ticks_of(const Dataset& data, std::span<const Index> rows) {
  std::vector<Tick> ticks(rows.size());
  const std::span<const Tick> all = data.times->ticks();
  std::ranges::transform(rows, ticks.begin(), [all](Index row) { return all[row]; });
  return ticks;
}

double reach_after(std::span<const Tick> ticks, const Calendar& calendar) {
  double widest = 5 * calendar.step_ticks();
  for (std::size_t i = 1; i < ticks.size(); ++i)
    widest = std::max(widest, ticks_between(ticks[i - 1], ticks[i]));
  return 2 * widest;
}

std::string of_id(const Schema& schema, std::string_view id) {
  return schema.by.empty() ? "" : " of " + quote(id);
}

}  // namespace shoal
