#include "data/series/adjusted_series.h"

#include <algorithm>
#include <numeric>

#include "base/statistics.h"
#include "data/table/preprocessing.h"

namespace shoal {

std::vector<Index> known_places(const Schema& schema) {
  std::vector<Index> places;
  const std::vector<Timing> timings = input_timings(schema);
  for (Index i = 0; i < std::ssize(timings); ++i) {
    if (timings[i] == Timing::known) places.push_back(i);
  }
  return places;
}

double Effects::level(double value) const {
  const double scaled = (value + shift) / size;
  return is_additive || std::isnan(scaled) ? scaled : std::log(std::max(scaled, kLeastLevel));
}

std::vector<bool> Effects::closed_steps(const Schema& schema, const Series& series) const {
  std::vector<bool> closed;
  const std::vector<Index> places = inputs.empty() ? std::vector<Index>() : known_places(schema);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (std::isnan(inputs[i].closes_at)) continue;
    closed.resize(series.steps());
    for (Index step = 0; step < series.steps(); ++step) {
      if (series.inputs[places[i]][step] == inputs[i].closes_at) closed[step] = true;
    }
  }
  for (const Index step : events.closed_steps(schema, series)) {
    closed.resize(series.steps());
    closed[step] = true;
  }
  return closed;
}

AdjustedSeries::AdjustedSeries(const Schema& schema, const TargetHistory& past,
                               const Effects& effects, const FleetCycles& fleet)
    : past_(past),
      effects_(effects),
      fleet_(fleet),
      closed_(effects.closed_steps(schema, past.series())),
      by_events_(effects.events.by_step(schema, past.series())),
      values_(past.truths()) {
  const Index history = past.series().history;
  values_.resize(history);
  if (!effects.inputs.empty()) read_inputs(schema);
  if (!effects.inputs.empty() || !effects.by_cycle.empty() || schema.events) {
    for (Index step = 0; step < history; ++step) {
      if (is_closed(step)) values_[step] = NAN;
      levels_.push_back(effects.level(values_[step]) - input_effect(step) - event_effect(step));
    }
    find_departures();
    std::vector<double> by_cycles(history);
    for (Index place = 0; place < std::ssize(effects.by_cycle); ++place) {
      const CycleEffect& own = effects.by_cycle[place];
      if (own.is_none()) continue;
      const std::vector<double> regressors = cycle_regressors(place, history);
      for (Index step = 0; step < history; ++step) by_cycles[step] += own.of(regressors[step]);
    }
    for (Index step = past.start(); step < history; ++step)
      values_[step] =
          effects.apply(values_[step], -input_effect(step) - event_effect(step) - by_cycles[step]);
  }
  fill_holes();
}

void AdjustedSeries::read_inputs(const Schema& schema) {
  const Series& series = past_.series();
  const std::vector<Index> places = known_places(schema);
  for (const Index place : places) {
    const KnownInput& input = effects_.inputs[inputs_.size()];
    std::vector<double>& own = inputs_.emplace_back();
    double last = 0;
    for (const double value : series.inputs[place])
      own.push_back(std::isnan(value) ? last : last = input.scaled(value));
  }
  for (const Index shift : {-1, 1}) {
    for (std::size_t i = 0; i < places.size(); ++i) {
      std::vector<double> moved(series.steps());
      const bool is_flag = effects_.inputs[i].is_flag();
      for (Index step = 0; step < series.steps() && is_flag; ++step) {
        Index from = step + shift;
        // What follows the last planned step is taken to be as it was a season before.
        if (shift > 0 && (from == series.steps() || std::isnan(series.inputs[places[i]][from])))
          from -= past_.season();
        moved[step] = inputs_[i][std::max<Index>(from, 0)];
      }
      if (!is_flag && shift < 0)
        std::ranges::transform(inputs_[i], moved.begin(), [](double x) { return x * x; });
      inputs_.push_back(std::move(moved));
    }
  }
}

void AdjustedSeries::find_departures() {
  std::vector<double> rest = levels_;
  for (Index i = 0; 2 * i < std::ssize(effects_.by_cycle); ++i) {
    const LongCycle& cycle = fleet_.cycles[i];
    // The year by date and by weekday have the same.
    const bool is_as_before = i > 0 && cycle.is_day_of_year() &&
                              fleet_.cycles[i - 1].is_day_of_year() &&
                              cycle.reach == fleet_.cycles[i - 1].reach;
    departures_.push_back(is_as_before ? departures_.back()
                                       : cycle.departures(rest, past_.season()));
    regressors_.push_back(cycle.hides_from_later ? cycle_regressors(2 * i, std::ssize(rest))
                                                 : std::vector<double>());
    for (std::size_t step = 0; step < regressors_.back().size(); ++step)
      rest[step] -= regressors_.back()[step];
  }
}

/// A hole takes the value of a season before, moved as the latest steps have moved since theirs. It
/// takes the step before if that was a hole too, which would repeat for ever beside values that
/// move on, and in a series that has never fallen.
void AdjustedSeries::fill_holes() {
  const Index season = past_.shown_season();
  const Index start = past_.start();
  const std::vector<double> known = values_;
  const auto before = [&](Index step) {
    return step - season >= start ? known[step - season] : NAN;
  };
  std::vector<double> drifts;
  for (Index step = start, run = 0; step < std::ssize(values_); ++step) {
    run = std::isnan(known[step]) ? run + 1 : 0;
    if (run == 0) continue;
    const bool repeats = season > 1 && step - season >= start && past_.has_fallen(step);
    if (repeats && !std::isnan(before(step))) {
      drifts.clear();
      for (Index other = std::max(start, step - run + 1 - kStepsForDrift); other <= step - run;
           ++other) {
        if (const double drift = known[other] - before(other); !std::isnan(drift))
          drifts.push_back(drift);
      }
      values_[step] = std::max(before(step) + (drifts.empty() ? 0 : median_of(drifts)),
                               before(step) < 0 ? -HUGE_VAL : 0);
    } else {
      values_[step] =
          step == start ? past_[step] : values_[step - (repeats && run > season ? season : 1)];
    }
  }
}

double AdjustedSeries::input_effect(Index step) const {
  double sum = 0;
  for (std::size_t i = 0; i < inputs_.size(); ++i) sum += effects_.by_input[i] * inputs_[i][step];
  return sum;
}

std::vector<double> AdjustedSeries::regressor(Index place,
                                              std::span<const TimeAhead> wanted) const {
  const LongCycle& cycle = fleet_.cycles[place / 2];
  const Series& series = past_.series();
  if (place % 2 == 0) {
    return earlier_departures(cycle, std::span(series.ticks).first(series.history),
                              departures_[place / 2], past_.season(), wanted);
  }
  const std::vector<Tick>& times = fleet_.times;
  std::vector<TimeAhead> in_fleet(wanted.begin(), wanted.end());
  auto known = times.begin();
  for (TimeAhead& own : in_fleet) {
    // Most are at the origin of the one before, or at the next.
    const Tick first = series.ticks[own.origin];
    if (known != times.end() && *known < first) ++known;
    if ((known != times.end() && *known < first) || (known != times.begin() && known[-1] >= first))
      known = std::ranges::lower_bound(times, first);
    own.origin = known - times.begin();
  }
  return earlier_departures(
      cycle, times, std::span(fleet_.departures).subspan(place / 2 * times.size(), times.size()),
      past_.season(), in_fleet);
}

std::vector<double> AdjustedSeries::cycle_regressors(Index place, Index end) const {
  if (place % 2 == 0 && place / 2 < std::ssize(regressors_) && !regressors_[place / 2].empty())
    return {regressors_[place / 2].begin(), regressors_[place / 2].begin() + end};
  std::vector<TimeAhead> steps(end);
  for (Index step = 0; step < end; ++step) steps[step] = {past_.series().ticks[step], step};
  return regressor(place, steps);
}

std::vector<double> AdjustedSeries::cycle_effects(std::span<const TimeAhead> wanted) const {
  std::vector<double> sums(wanted.size());
  for (Index place = 0; place < std::ssize(effects_.by_cycle); ++place) {
    const CycleEffect& own = effects_.by_cycle[place];
    if (own.is_none()) continue;
    const std::vector<double> departures = regressor(place, wanted);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += own.of(departures[i]);
  }
  return sums;
}

double AdjustedSeries::mean_cycle_effect(Index origin) const {
  if (effects_.by_cycle.empty()) return 0;
  const Series& series = past_.series();
  const LongCycle& longest = fleet_.cycles.back();
  const double step = series.calendar.step_ticks();
  const double steps =
      static_cast<double>(longest.months > 0 ? longest.months * 30 * kTicksPerDay : longest.ticks) /
      step;
  constexpr int kPlaces = 101;
  std::vector<TimeAhead> wanted;
  for (int place = 0; place < kPlaces; ++place) {
    const WideTick ahead = std::llround(step * std::floor(steps * place / kPlaces));
    wanted.push_back({narrow_tick(series.ticks[origin] + ahead).value_or(0), origin});
  }
  const std::vector<double> effects = cycle_effects(wanted);
  return std::accumulate(effects.begin(), effects.end(), 0.0) / kPlaces;
}

}  // namespace shoal
