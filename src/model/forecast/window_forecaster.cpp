#include "model/forecast/window_forecaster.h"

#include <algorithm>
#include <cmath>

namespace shoal {

namespace {

/// A copy with nothing that is still unknown at the end of the history, and no target that the nets
/// of `target` do not read.
Series as_known_at_origin(const Schema& schema, const TargetHistory& past) {
  const Series& series = past.series();
  Series known{.id = series.id,
               .calendar = series.calendar,
               .history = series.history,
               .ticks = series.ticks,
               .targets = std::vector<std::vector<double>>(series.targets.size()),
               .inputs = series.inputs,
               .weights = series.weights};
  const auto hide_later = [&](std::vector<double>& values, Index from) {
    std::fill(values.begin() + from, values.end(), NAN);
  };
  for (Index t = 0; t < std::ssize(series.targets); ++t) {
    if (t == past.target() || !schema.separate_targets)
      hide_later(known.targets[t] = t == past.target() ? past.truths() : series.targets[t],
                 series.history);
  }
  const std::vector<Timing> timings = input_timings(schema);
  for (std::size_t i = 0; i < timings.size(); ++i) {
    if (timings[i] != Timing::known) hide_later(known.inputs[i], series.ahead.front());
  }
  return known;
}

}  // namespace

WindowForecaster::WindowForecaster(Device& device, const Schema& schema, const TargetHistory& past,
                                   std::initializer_list<Source> sources, bool was_negative)
    : device_(device), schema_(schema), past_(past), was_negative_(was_negative) {
  for (const auto& [ensemble, scale] : sources) {
    if (scale && ensemble.is_trained()) add(ensemble, *scale);
  }
}

void WindowForecaster::add(const Ensemble& ensemble, const SeriesScale& scale) {
  if (ensembles_.empty()) {
    warp_ = {ensemble.transform.transform, scale.floor};
    counts_ = ensemble.transform.counts;
    aims_at_mean_ = counts_ || ensemble.member<SeriesMember>().aims_at_mean();
  }
  ensembles_.push_back({ensemble, scale, ScaledSeries(schema_, past_, ensemble.transform, scale)});
  for (Index i = 0; i < std::ssize(ensemble.members); ++i) {
    const auto& member = ensemble.member<SeriesMember>(i);
    const Index first = past_.start() + member.least_steps(ensemble.transform.season);
    if (member.is_trained()) first_served_ = std::min(first, first_served_.value_or(first));
    runs_through_ |= member.runs_through();
  }
}

double WindowForecaster::fallback(Index origin, Index ahead) const {
  Index step = origin - past_.season() + ahead % past_.season();
  while (step >= past_.start() && std::isnan(past_.truth(step))) step -= past_.season();
  return step >= past_.start() || schema_.has_own_calendars ? past_.seasonal_naive(origin, ahead)
                                                            : past_.naive(origin);
}

Index WindowForecaster::piece(Index origins) const {
  if (!runs_through_) return ceil_div(Index{1} << 16, horizon());
  // Each piece runs from the first step, so only a bound on their number keeps the time linear.
  constexpr Index kMostPieces = 8;
  return std::max(ceil_div(Index{1} << 22, horizon()), ceil_div(origins, kMostPieces));
}

std::vector<double> WindowForecaster::run(const ScaledEnsemble& own, const SeriesMember& member,
                                          Origins origins) const {
  std::vector<double> values(origins.count * horizon(), std::nan(""));
  const SeriesTransform& transform = own.ensemble.transform;
  const Index too_early =
      std::max<Index>(0, past_.start() + member.least_steps(transform.season) - origins.first);
  const Index skipped = ceil_div(too_early, origins.stride);
  if (skipped >= origins.count) return values;
  origins = origins.part(skipped, origins.count);

  const std::vector<double> scaled = member.forecast(
      device_, schema_, transform, own.scaled,
      {origins.first - past_.start(), origins.count, origins.stride}, own.ensemble.trust);
  const PointTransform warp{transform.transform, own.scale.floor};
  for (Index i = 0; i < origins.count; ++i) {
    const auto explained = [&](Index ahead) {
      return own.scaled.explained.empty()
                 ? 0
                 : own.scaled.explained[origins[i] - past_.start() + ahead];
    };
    double level = warp.apply(past_.naive(origins[i])) - explained(-1);
    for (Index h = 0; h < horizon(); ++h) {
      const double value =
          own.scale.target.center + own.scale.target.spread * scaled[i * horizon() + h];
      level = takes_differences(transform.transform) ? level + value : value;
      values[(skipped + i) * horizon() + h] = warp.undo(level + explained(h));
    }
  }
  return values;
}

std::vector<double> WindowForecaster::forecast(Origins origins) const {
  std::vector<std::vector<double>> by_net;
  for (const ScaledEnsemble& own : ensembles_) {
    for (Index i = 0; i < std::ssize(own.ensemble.members); ++i) {
      const auto& member = own.ensemble.member<SeriesMember>(i);
      if (member.is_trained()) by_net.push_back(run(own, member, origins));
    }
  }
  std::vector<double> values;
  values.reserve(origins.count * horizon());
  std::vector<double> votes;
  for (Index i = 0; i < origins.count; ++i) {
    for (Index h = 0; h < horizon(); ++h) {
      votes.clear();
      for (const std::vector<double>& own : by_net) {
        if (std::abs(own[values.size()]) <= Packed::kLargest) votes.push_back(own[values.size()]);
      }
      if (votes.empty()) votes.push_back(fallback(origins[i], h));
      std::ranges::sort(votes);
      values.push_back(
          bound(origins[i], (votes[votes.size() / 2] + votes[(votes.size() - 1) / 2]) / 2));
    }
  }
  return values;
}

Index WindowForecaster::own_end() const {
  Index end = past_.series().history;
  while (!schema_.has_own_calendars && std::isnan(past_.truth(end - 1)) &&
         end > past_.start() + 1 && serves(end - 1))
    --end;
  return end;
}

std::vector<double> WindowForecaster::forecast_ahead() const {
  const Series& series = past_.series();
  const Index end = own_end();
  if (series.ahead.back() < end + horizon()) return forecast({end, 1});
  std::vector<double> values;
  if (!serves(end)) {
    for (const Index step : series.ahead) values.push_back(bound(end, fallback(end, step - end)));
    return values;
  }

  const Index reach = end + most_recursive(past_.season());
  Series known = as_known_at_origin(schema_, past_);
  for (known.history = end; values.size() < series.ahead.size(); known.history += horizon()) {
    if (known.history >= reach)
      known.history = std::max(known.history, series.ahead[values.size()]);
    while (series.is_closed(known.history)) ++known.history;
    const TargetHistory past(known, past_.target(), past_.season());
    WindowForecaster next(device_, schema_, past, {}, was_negative_);
    for (const ScaledEnsemble& own : ensembles_) next.add(own.ensemble, own.scale);
    Index step = known.history;
    for (const double value : next.forecast({known.history, 1})) {
      if (values.size() < series.ahead.size() && step == series.ahead[values.size()])
        values.push_back(value);
      if (!series.is_closed(step)) known.targets[past_.target()][step] = value;
      ++step;
    }
  }
  return values;
}

}  // namespace shoal
