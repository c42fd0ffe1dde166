#include "model/forecast/fleet_effects.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/statistics.h"

namespace shoal {
namespace {

/// What one known input was on the steps that have a target.
class InputTally {
 public:
  void add(const HistoryUntil& series, Index place) {
    const std::vector<double>& values = series.past->series().inputs[place];
    for (Index step = series.past->start(); step < series.end; ++step) {
      const double value = values[step];
      const double truth = series.past->truth(step);
      if (std::isnan(value) || std::isnan(truth)) continue;
      low_ = std::min(low_, value);
      high_ = std::max(high_, value);
      sum_ += value;
      ++count_;
      zeros_ += truth == 0 ? 1 : 0;
      if (value != 0 && value != 1) continue;
      ++rows_at_[value == 1 ? 1 : 0];
      zeros_at_[value == 1 ? 1 : 0] += truth == 0 ? 1 : 0;
    }
  }

  /// Where it has too little to tell, it is `otherwise`.
  [[nodiscard]] KnownInput read(KnownInput otherwise) const {
    KnownInput input = high_ > low_ ? KnownInput{low_, high_, sum_ / count_} : otherwise;
    input.closes_at = NAN;
    for (const int value : {0, 1}) {
      const double rows = rows_at_[value];
      if (zeros_at_[value] < rows) continue;
      // So many zeros must be beyond chance.
      const double usual = (zeros_ - rows + 1) / (count_ - rows + 2);
      const bool is_flag = rows_at_[0] + rows_at_[1] == count_;
      if (otherwise.closes_at == value ||
          (is_flag && rows > 1 && rows < count_ && std::pow(usual, rows) < 1e-4))
        input.closes_at = value;
    }
    return input;
  }

 private:
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
  double sum_ = 0;
  double count_ = 0;
  double zeros_ = 0;
  std::array<double, 2> rows_at_{};  ///< Where it is 0, and 1.
  std::array<double, 2> zeros_at_{};
};

/// With its scales, and no effects yet.
Effects without_effects(const Schema& schema, const FleetEffects& fleet, bool is_additive,
                        const HistoryUntil& series) {
  const TargetHistory& past = *series.past;
  double size = 0;
  double lowest = 0;
  for (Index step = past.start(); step < series.end; ++step) {
    size += std::abs(past[step]) / static_cast<double>(series.end - past.start());
    lowest = std::min(lowest, past[step]);
  }
  Effects own{is_additive, 0.1 * size - lowest, size > 0 ? size : 1};
  for (const Index place : known_places(schema)) {
    InputTally tally;
    tally.add(series, place);
    own.inputs.push_back(tally.read(fleet.inputs[own.inputs.size()]));
  }
  own.by_input.resize(Effects::kPerInput * own.inputs.size());
  return own;
}

/// The levels to learn from.
std::vector<double> counted_levels(const AdjustedSeries& adjusted, const HistoryUntil& series) {
  std::vector<double> levels(adjusted.levels().begin(), adjusted.levels().begin() + series.end);
  for (Index step = 0; step < series.end; ++step) {
    if (series.past->series().weight(step) == 0) levels[step] = NAN;
  }
  return levels;
}

Regression on_inputs(const Schema& schema, const Effects& unfitted, const HistoryUntil& series) {
  const FleetCycles none;
  const AdjustedSeries adjusted(schema, *series.past, unfitted, none);
  return {counted_levels(adjusted, series), adjusted.inputs(), series.past->season(),
          Regression::Neighbours::around};
}

/// What the effects of a series' cycles are learned from.
struct CycleRows {
  CycleRows(const FleetCycles& fleet, const AdjustedSeries& adjusted, const HistoryUntil& series)
      : levels(counted_levels(adjusted, series)), season(series.past->season()) {
    for (Index place = 0; place < 2 * std::ssize(fleet.cycles); ++place)
      regressors.push_back(adjusted.cycle_regressors(place, series.end));
  }

  [[nodiscard]] Regression regression() const {
    return {levels, regressors, season, Regression::Neighbours::before};
  }

  std::vector<double> levels;
  std::vector<std::vector<double>> regressors;
  Index season;
};

/// How far a series has gone along with the fleet on that one's far days, from 0 to 1. It is 1
/// unless the series shows otherwise.
double share_in_excess(const FleetCycles& fleet, Index cycle, const CycleEffect& effect,
                       const AdjustedSeries& adjusted, const HistoryUntil& series) {
  const std::vector<Tick>& ticks = series.past->series().ticks;
  std::vector<double> sizes;
  double with_own = 0;
  double with_fleet = 0;
  double squares = 0;
  for (Index step = 0, place = 0; step < series.end; ++step) {
    while (place + 1 < std::ssize(fleet.times) && fleet.times[place] < ticks[step]) ++place;
    const double own = adjusted.departures(cycle)[step];
    const double all = fleet.departures[cycle * std::ssize(fleet.times) + place];
    if (fleet.times[place] != ticks[step] || std::isnan(own + all)) continue;
    sizes.push_back(std::abs(own));
    with_own += effect.excess(all) * own;
    with_fleet += effect.excess(all) * all;
    squares += std::pow(effect.excess(all), 2);
  }
  if (with_fleet <= 0) return 1;
  constexpr double kBetweenSeries = 0.1;  // A variance.
  const double noise =
      std::pow(std::reduce(sizes.begin(), sizes.end()) / static_cast<double>(sizes.size()), 2) * 2;
  const double belief =
      kBetweenSeries / (kBetweenSeries + noise * squares / with_fleet / with_fleet);
  return std::clamp(std::lerp(1.0, with_own / with_fleet, belief), 0.0, 1.0);
}

/// A day that was far from usual a year ago is likely to be so again, though the regression has not
/// yet seen it come twice. So the excess is believed until this series shows otherwise: the
/// fleet's, or with no fleet its own.
void fit_excess(const FleetCycles& fleet, const AdjustedSeries& adjusted, CycleRows rows,
                const HistoryUntil& series, std::vector<CycleEffect>& effects) {
  if (std::ranges::none_of(fleet.cycles, &LongCycle::is_day_of_year)) return;
  CoefficientPrior prior{std::vector<double>(effects.size()), std::vector<double>(effects.size())};
  double missing = 1;
  for (std::size_t place = 0; place < effects.size(); ++place) {
    CycleEffect& own = effects[place];
    std::vector<double>& regressor = rows.regressors[place];
    std::vector<double> sizes;
    for (std::size_t step = 0; step < rows.levels.size(); ++step) {
      rows.levels[step] -= own.share * regressor[step];
      if (regressor[step] != 0) sizes.push_back(std::abs(regressor[step]));
    }
    const bool is_yearly = fleet.cycles[place / 2].is_day_of_year();
    if (is_yearly) missing -= own.share;
    if (!is_yearly || (place % 2 == 0) != fleet.times.empty() || sizes.size() < 10) continue;
    own.threshold = 2 * median_of(sizes);
    prior.variances[place] = 0.01;
    for (double& value : regressor) value = own.excess(value);
  }
  if (std::ranges::max(prior.variances) == 0) return;
  // The same date and the same weekday share it.
  for (Index place = 0; place < std::ssize(effects); ++place) {
    if (prior.variances[place] == 0) continue;
    const double share = fleet.times.empty()
                             ? 1
                             : share_in_excess(fleet, place / 2, effects[place], adjusted, series);
    prior.means[place] =
        share * std::clamp(missing, 0.0, 1.0) / 2 - (1 - share) * effects[place].share;
    prior.variances[place] *= share * share;
  }
  const std::vector<double> shares = rows.regression().coefficients(prior);
  for (std::size_t place = 0; place < effects.size(); ++place)
    effects[place].excess_share = shares[place];
}

/// `fit` is the regression of those rows.
std::vector<CycleEffect> cycle_effects(const FleetEffects& fleet, const AdjustedSeries& adjusted,
                                       const Regression& fit, CycleRows rows,
                                       const HistoryUntil& series) {
  std::vector<CycleEffect> effects;
  for (const double share : fit.coefficients(fleet.by_cycle)) effects.push_back({share});
  fit_excess(fleet.cycles, adjusted, std::move(rows), series, effects);
  return effects;
}

/// With the effects of the inputs alone.
Effects with_inputs(const Schema& schema, const FleetEffects& fleet, const HistoryUntil& series) {
  Effects own = without_effects(schema, fleet, fleet.is_additive, series);
  if (!own.inputs.empty())
    own.by_input = on_inputs(schema, own, series).coefficients(fleet.by_input);
  return own;
}

EventSeries on_events(const Schema& schema, const Effects& of_inputs, const HistoryUntil& series) {
  const FleetCycles none;
  const AdjustedSeries adjusted(schema, *series.past, of_inputs, none);
  return {schema, *series.past, counted_levels(adjusted, series), of_inputs.is_additive};
}

/// With those of the events too, and none of the cycles yet.
Effects with_events(const Schema& schema, const FleetEffects& fleet, const HistoryUntil& series) {
  Effects own = with_inputs(schema, fleet, series);
  // A total may have an event in only some of its series.
  static const FleetEvents kNone;
  const FleetEvents& events = series.past->series().is_total ? kNone : fleet.events;
  if (schema.events) own.events = events.of(on_events(schema, own, series));
  own.by_cycle.resize(2 * fleet.cycles.cycles.size());
  return own;
}

void fit_events(const Schema& schema, std::span<const HistoryUntil> all, ThreadPool& pool,
                FleetEffects& fleet) {
  std::vector<std::optional<EventSeries>> made(all.size());
  pool.for_each(std::ssize(all), [&](Index i) {
    made[i].emplace(on_events(schema, with_inputs(schema, fleet, all[i]), all[i]));
  });
  std::vector<EventSeries> series;
  series.reserve(all.size());
  for (std::optional<EventSeries>& one : made) series.push_back(std::move(*one));
  fleet.events = FleetEvents::fit(series, pool);
}

/// Chooses between effects that add and those that multiply, by the likelihood of their errors.
void fit_inputs(const Schema& schema, std::span<const HistoryUntil> all, ThreadPool& pool,
                FleetEffects& fleet) {
  std::array fits{std::vector<Regression>(all.size()), std::vector<Regression>(all.size())};
  std::vector<double> additive_leads(all.size());
  pool.for_each(std::ssize(all), [&](Index i) {
    const Effects multiplying = without_effects(schema, fleet, false, all[i]);
    fits[0][i] = on_inputs(schema, multiplying, all[i]);
    fits[1][i] = on_inputs(schema, without_effects(schema, fleet, true, all[i]), all[i]);
    const FleetCycles none;
    const AdjustedSeries adjusted(schema, *all[i].past, multiplying, none);
    std::vector<double> levels = counted_levels(adjusted, all[i]);
    std::erase_if(levels, [](double level) { return std::isnan(level); });
    if (fits[0][i].error() > 0 && fits[1][i].error() > 0) {
      additive_leads[i] =
          std::log(fits[0][i].error() / fits[1][i].error()) +
          std::accumulate(levels.begin(), levels.end(), 0.0) / static_cast<double>(levels.size());
    }
  });
  fleet.is_additive = std::accumulate(additive_leads.begin(), additive_leads.end(), 0.0) > 0;
  fleet.by_input = Regression::pool(fits[fleet.is_additive ? 1 : 0],
                                    static_cast<Index>(Effects::kPerInput * fleet.inputs.size()));
}

/// Sets the mean departure at each time that enough series have. Fewer would show a user's rows.
void average_departures(std::span<const AdjustedSeries* const> adjusted,
                        std::span<const HistoryUntil> all, FleetCycles& fleet) {
  constexpr double kLeastSeries = 5;
  std::vector<Tick> times;
  for (const auto& [past, end] : all) {
    const auto own = std::span(past->series().ticks).first(end);
    std::ranges::set_union(std::exchange(times, {}), own, std::back_inserter(times));
  }
  std::vector<float> means;
  for (Index cycle = 0; cycle < std::ssize(fleet.cycles); ++cycle) {
    std::vector<double> sums(times.size());
    std::vector<double> counts(times.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (Index step = 0, place = 0; step < all[i].end; ++step) {
        while (times[place] < all[i].past->series().ticks[step]) ++place;
        const float departure = adjusted[i]->departures(cycle)[step];
        sums[place] += std::isnan(departure) ? 0 : departure;
        counts[place] += std::isnan(departure) ? 0 : 1;
      }
    }
    for (std::size_t place = 0; place < times.size(); ++place)
      means.push_back(
          counts[place] < kLeastSeries ? NAN : static_cast<float>(sums[place] / counts[place]));
  }
  if (std::ranges::all_of(means, [](float mean) { return std::isnan(mean); })) return;
  fleet.times = std::move(times);
  fleet.departures = std::move(means);
}

/// Returns each series' own effects.
std::vector<Effects> fit_cycles(const Schema& schema, std::span<const HistoryUntil> all,
                                bool shares_clock, ThreadPool& pool, FleetEffects& fleet) {
  std::vector<Effects> effects(all.size());
  std::vector<std::optional<AdjustedSeries>> adjusted(all.size());
  std::vector<const AdjustedSeries*> pointers(all.size());
  pool.for_each(std::ssize(all), [&](Index i) {
    effects[i] = with_events(schema, fleet, all[i]);
    pointers[i] = &adjusted[i].emplace(schema, *all[i].past, effects[i], fleet.cycles);
  });
  if (shares_clock) average_departures(pointers, all, fleet.cycles);
  // To keep all of these would take more memory than the series do.
  const auto rows = [&](Index i) { return CycleRows(fleet.cycles, *adjusted[i], all[i]); };
  std::vector<Regression> fits(all.size());
  pool.for_each(std::ssize(all), [&](Index i) { fits[i] = rows(i).regression(); });
  fleet.by_cycle = Regression::pool(fits, 2 * std::ssize(fleet.cycles.cycles));
  pool.for_each(std::ssize(all), [&](Index i) {
    effects[i].by_cycle = cycle_effects(fleet, *adjusted[i], fits[i], rows(i), all[i]);
  });
  return effects;
}

}  // namespace

FittedEffects fit_fleet_effects(const Schema& schema, std::span<const HistoryUntil> all,
                                std::vector<LongCycle> cycles, bool shares_clock,
                                ThreadPool& pool) {
  FleetEffects fleet{.cycles = {std::move(cycles)}};
  for (const Index place : known_places(schema)) {
    InputTally tally;
    for (const HistoryUntil& series : all) tally.add(series, place);
    fleet.inputs.push_back(tally.read({}));
  }
  if (fleet.inputs.empty()) {
    fleet.is_additive = std::ranges::any_of(
        all, [](const HistoryUntil& series) { return series.past->was_negative(series.end); });
  } else {
    fit_inputs(schema, all, pool, fleet);
  }
  if (schema.events) fit_events(schema, all, pool, fleet);
  std::vector<Effects> own(all.size());
  if (fleet.cycles.cycles.empty()) {
    pool.for_each(std::ssize(all), [&](Index i) { own[i] = fleet.of(schema, all[i]); });
  } else {
    own = fit_cycles(schema, all, shares_clock, pool, fleet);
  }
  return {std::move(fleet), std::move(own)};
}

Effects FleetEffects::of(const Schema& schema, const HistoryUntil& series) const {
  if (inputs.empty() && cycles.cycles.empty() && !schema.events) return {};
  Effects own = with_events(schema, *this, series);
  if (own.by_cycle.empty()) return own;
  const AdjustedSeries adjusted(schema, *series.past, own, cycles);
  CycleRows rows(cycles, adjusted, series);
  const Regression fit = rows.regression();
  own.by_cycle = cycle_effects(*this, adjusted, fit, std::move(rows), series);
  return own;
}

}  // namespace shoal
