#include "model/export/onnx_effects.h"

#include <algorithm>
#include <cmath>

#include "model/export/onnx_dates.h"

namespace shoal::onnx {
namespace {

std::vector<double> of_each_input(const Effects& effects, double KnownInput::*field) {
  std::vector<double> values(effects.inputs.size());
  std::ranges::transform(effects.inputs, values.begin(), field);
  return values;
}

/// LongCycle::departures().
Tensor departures_of(const LongCycle& cycle, const Tensor& values, Index season) {
  const Tensor steps = column(range(length(values)));
  const auto seasons_from = [&](const Tensor& first, Index seasons) {
    return at(values, first + range(values, seasons) * season, kNoValue);
  };
  const Tensor median =
      flat(known_median(seasons_from(steps - cycle.reach * season, 2 * cycle.reach + 1)));
  if (cycle.slow_seasons == 0) return values - median;
  const Tensor whole = seasons_from(
      at_least(steps - (cycle.slow_seasons - 1) * season, mod(steps, season)), cycle.slow_seasons);
  return where(is_nan(values), kNoValue,
               median - flat(sum(known_or(whole, 0), 1) / count(negated(is_nan(whole)), 1)));
}

/// earlier_departures() for each of the `wanted` times, each with its origin. `unit` is the ticks
/// in 1 of the times.
Tensor earlier_departures(const LongCycle& cycle, const Tensor& times, const Tensor& departures,
                          Index season, const Tensor& wanted, const Tensor& origins, Tick unit) {
  constexpr double kShortestMonth = 28 * kTimesPerDay;
  const double period = cycle.months > 0
                            ? static_cast<double>(cycle.months) * kShortestMonth
                            : static_cast<double>(cycle.ticks) / static_cast<double>(unit);
  // A departure from here on depends on a step from the origin on.
  const Tensor unusable = origins - cycle.reach * season;
  const Tensor skipped = at_least(highest(floor((wanted - at(times, unusable)) / period), 0), 0);
  const Tensor back = range(skipped + cycle.most + 1) + 1;
  const Tensor then = cycle.months > 0 ? months_before(column(wanted), back * cycle.months)
                                       : column(wanted) - back * period;
  const Tensor places = count_below(times, then);
  const Tensor is_step = equal(at(times, places), then);
  const Tensor is_skipped = either(less(column(at(times, origins - 1)), then),
                                   both(is_step, negated(less(places, column(unusable)))));
  const Tensor looked = running_sum(cast(negated(is_skipped), Type::f64), 1);
  const Tensor found = where(both(is_step, negated(either(is_skipped, less(cycle.most, looked)))),
                             at(departures, places), kNoValue);
  return where(either(less(origins, std::max<Index>(1, cycle.slow_seasons * season)),
                      less(flat(count(negated(is_nan(found)), 1)), cycle.least)),
               0, flat(known_median(found)));
}

}  // namespace

bool has_cycle_effects(const Effects& effects) {
  return !std::ranges::all_of(effects.by_cycle, &CycleEffect::is_none);
}

Tensor closed_steps(const Effects& effects, const SeriesNodes& series) {
  const std::vector<double> closing = of_each_input(effects, &KnownInput::closes_at);
  if (std::ranges::all_of(closing, [](double value) { return std::isnan(value); })) return {};
  return flat(any(equal(series.known, closing), 1));
}

EffectNodes::EffectNodes(const Schema& schema, const SeriesNodes& series, const Effects& effects,
                         const FleetCycles& fleet)
    : of_inputs(series.steps * 0),
      of_cycles(of_inputs),
      series_(series),
      effects_(effects),
      open_(head(series.truths, series.origin)) {
  if (const Tensor closed = closed_steps(effects, series))
    open_ = where(head(closed, series.origin), kNoValue, open_);
  if (!effects.inputs.empty()) add_inputs();
  if (has_cycle_effects(effects)) add_cycles(schema, fleet);
}

void EffectNodes::add_inputs() {
  const Index number = std::ssize(effects_.inputs);
  const Tensor& known = series_.known;
  const Tensor& steps = series_.steps;
  std::vector<double> factors;
  for (const KnownInput& input : effects_.inputs)
    factors.push_back(input.high > input.low ? 1 / (input.high - input.low) : 0);
  const Tensor clamped = clamp(known, of_each_input(effects_, &KnownInput::low),
                               of_each_input(effects_, &KnownInput::high));
  inputs = carried((clamped - of_each_input(effects_, &KnownInput::mean)) * factors, number);

  const auto weights = [&](Index block, bool of_flags) {
    std::vector<double> own(number);
    for (Index i = 0; i < number; ++i) {
      if (block == 0 || effects_.inputs[i].is_flag() == of_flags)
        own[i] = effects_.by_input[block * number + i];
    }
    return own;
  };
  Tensor terms = inputs * (inputs * weights(1, false) + weights(0, false));
  if (std::ranges::any_of(effects_.inputs, &KnownInput::is_flag)) {
    const Tensor lacks_next =
        either(is_nan(at(known, steps + 1)), column(equal(steps + 1, length(steps))));
    const Tensor next =
        where(lacks_next, at(inputs, steps + 1 - series_.season), at(inputs, steps + 1));
    terms = terms + at(inputs, steps - 1) * weights(1, true) + next * weights(2, true);
  }
  of_inputs = flat(sum(terms, 1));
}

void EffectNodes::add_cycles(const Schema& schema, const FleetCycles& fleet) {
  const Index season = series_.season;
  const bool dated = schema.clock->dated();
  const Tensor times =
      dated ? times_of(series_.days) : series_.steps * schema.calendar->steps.step_ticks();
  const Tensor origins = at_most(series_.steps, series_.origin);
  const auto earlier = [&](const LongCycle& cycle, const Tensor& all, const Tensor& departures,
                           const Tensor& ends) {
    return earlier_departures(cycle, all, departures, season, times, ends,
                              dated ? kTicksPerTime : 1);
  };
  const auto add = [&](const CycleEffect& effect, const Tensor& regressor) {
    const Tensor excess = regressor - clamp(regressor, -effect.threshold, effect.threshold);
    of_cycles = of_cycles + effect.share * regressor + effect.excess_share * excess;
  };

  Index needed = 0;  // The series' own departures in later cycles have no effect.
  for (Index i = 0; 2 * i < std::ssize(effects_.by_cycle); ++i)
    needed = !effects_.by_cycle[2 * i].is_none() ? i + 1 : needed;
  const Tensor scaled = (open_ + effects_.shift) / effects_.size;
  Tensor rest = (effects_.is_additive ? scaled : log(at_least(scaled, Effects::kLeastLevel))) -
                head(of_inputs, series_.origin);
  for (Index i = 0; i < needed; ++i) {
    const LongCycle& cycle = fleet.cycles[i];
    if (effects_.by_cycle[2 * i].is_none() && !cycle.hides_from_later) continue;
    const Tensor regressor =
        earlier(cycle, head(times, series_.origin), departures_of(cycle, rest, season), origins);
    add(effects_.by_cycle[2 * i], regressor);
    if (cycle.hides_from_later) rest = rest - head(regressor, series_.origin);
  }

  const std::size_t size = fleet.times.size();
  std::vector<double> fleet_times(size);
  std::ranges::transform(fleet.times, fleet_times.begin(), time_of);
  for (std::size_t i = 0; size > 0 && 2 * i < effects_.by_cycle.size(); ++i) {
    if (effects_.by_cycle[2 * i + 1].is_none()) continue;
    const Tensor all = vector_of(times, fleet_times);
    const Tensor departures = times.graph->constant(
        std::span(fleet.departures).subspan(i * size, size), {std::ssize(fleet.times)});
    add(effects_.by_cycle[2 * i + 1], earlier(fleet.cycles[i], all, cast(departures, Type::f64),
                                              count_below(all, at(times, origins))));
  }
}

Tensor EffectNodes::apply(const Tensor& values, const Tensor& effect) const {
  return effects_.is_additive ? values + effects_.size * effect
                              : values + (values + effects_.shift) * (exp(effect) - 1);
}

Tensor EffectNodes::adjusted_history() const {
  const Index season = series_.shown_season;
  const auto own = [&](const Tensor& x) { return part(x, series_.start, series_.origin); };
  const Tensor values = apply(own(open_), 0 - own(of_inputs + of_cycles));
  const Tensor steps = range(length(values));
  const Tensor is_hole = is_nan(values);
  const Tensor seen = running_sum(cast(negated(is_hole), Type::f64), 0);
  const Tensor before = steps - season;
  const Tensor repeats = both(less(season > 1 ? -1 : HUGE_VAL, before), own(series_.has_fallen()));
  const Tensor earlier = at(values, before, kNoValue);
  const Tensor latest =
      column(count_below(seen, seen)) - range(values, AdjustedSeries::kStepsForDrift);
  const Tensor moved =
      earlier + known_or(flat(known_median(at(values - earlier, latest, kNoValue))), 0);
  const Tensor filled =
      where(both(is_hole, repeats), where(less(earlier, 0), moved, at_least(moved, 0)), values);
  const Tensor source =
      where(both(repeats, equal(seen, at(seen, before - 1, 0))), before, steps - 1);
  return copied_from(known_or(filled, at(series_.truths, series_.start)),
                     where(is_nan(filled), source, steps));
}

}  // namespace shoal::onnx
