#include "model/forecast/forecaster.h"

#include <algorithm>
#include <cmath>

#include "base/append.h"
#include "model/forecast/series_defaults.h"
#include "model/forecast/series_target.h"

namespace shoal {
namespace {

const std::optional<SeriesScale> kNoScale;

}  // namespace

Forecaster::Parts Forecaster::Parts::alone(const Ensemble& ensemble,
                                           const std::optional<SeriesScale>& scale) {
  static const SeriesTarget kUntrained;
  return {{ensemble, scale}, {ensemble, kNoScale}, nullptr, kUntrained};
}

Forecaster::Forecaster(Device& device, const Schema& schema, const TargetHistory& past,
                       const Parts& parts, const ForecastRequest& request)
    : device_(device),
      schema_(schema),
      past_(past),
      target_(parts.target),
      // The user's bounds are for the series that a total sums.
      request_(past.series().is_total ? ForecastRequest{request.point} : request),
      mixes_(parts.mixing != nullptr && parts.mixing->takes_part),
      window_past_(window_history(schema, past, parts.mixing, target_.effects)),
      own_(device, schema, window_past_,
           {parts.own, {parts.shared.ensemble, mixes_ ? kNoScale : parts.shared.scale}},
           target_.was_negative || request_.floor),
      shared_(device, schema, window_past_,
              {{parts.shared.ensemble, mixes_ ? parts.shared.scale : kNoScale}},
              target_.was_negative || request_.floor),
      gives_mean_(request.point ? request.point == Point::mean : combines_means()) {
  if (parts.mixing != nullptr) {
    mixing_.emplace(schema, *parts.mixing, past, target_.effects);
  } else if (own_.first_served() && gives_mean_ != combines_means()) {
    fail_usage("this model is from an earlier release, and has no --point {}; train it again",
               kPoints[*request.point]);
  }
}

Index Forecaster::own_end() const {
  if (!mixes_) return own_.own_end();
  Index end = past_.series().history;
  while (std::isnan(past_.truth(end - 1))) --end;
  return end;
}

std::array<double, kFirstBaseline> Forecaster::prior_odds() const {
  if (!mixes_) return {0, 1, 0};
  const Index steps = past_.series().history - past_.start();
  const double odds = is_long(steps, horizon()) ? 1 : 0.1;
  return {1, own_.first_served() ? odds : 0, shared_.first_served() ? odds : 0};
}

std::vector<SourceForecasts> Forecaster::gather(std::span<const Step> steps,
                                                const WindowValues& of_window, bool wants_all,
                                                bool wants_quantiles) const {
  // On a GPU a thousand series wait for their nets at once, so the result is made only after that.
  const std::array<std::pair<int, const WindowForecaster*>, 2> windows{
      {{kOwnNets, &own_}, {kSharedNets, &shared_}}};
  std::array<std::vector<double>, kFirstBaseline> points;
  const std::vector<double>& weights = target_.combination.weights;
  for (const auto& [source, nets] : windows) {
    const bool is_wanted =
        wants_all || (!mixes_ && source == kOwnNets) || (!weights.empty() && weights[source] > 0);
    if (is_wanted && nets->serves(steps.back().origin)) points[source] = of_window(*nets);
  }
  std::vector<mixture::Answer> answers;
  if (mixes_ || wants_all || wants_quantiles || gives_mean_ != combines_means() ||
      !serves(steps.front().origin))
    answers = mixing_->forecast(device_, steps);

  std::vector<SourceForecasts> all(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto [origin, step] = steps[i];
    all[i].points.fill(NAN);
    for (const auto& [source, nets] : windows) {
      if (!points[source].empty() && nets->serves(origin))
        all[i].points[source] = points[source][i];
    }
    if (!answers.empty()) {
      all[i].mixed = answers[i];
      all[i].points[kMixingNets] = answers[i][combines_means() ? mixture::kMean : mixture::kMedian];
    }
    const bool has_events = schema_.events && origin > window_past_.start();
    std::ranges::copy((has_events ? without_events_ : baselines_).at(origin, step - origin),
                      all[i].points.begin() + kFirstBaseline);
    // The mixing nets' answers have it already.
    target_.effects.apply(std::span(all[i].points).subspan(kOwnNets),
                          mixing_->adjusted().event_effect(step));
    if (mixing_->is_closed(step)) all[i] = {.is_closed = true};
  }
  return all;
}

std::vector<SourceForecasts> Forecaster::gather(Origins origins, Index steps, bool wants_all,
                                                bool wants_quantiles) const {
  std::vector<Step> all;
  all.reserve(origins.count * steps);
  for (Index i = 0; i < origins.count * steps; ++i)
    all.push_back({origins[i / steps], origins[i / steps] + i % steps});
  const auto of_window = [&](const WindowForecaster& nets) {
    std::vector<double> values = nets.forecast(origins);
    for (Index i = 0; i < std::ssize(all); ++i)
      values[i] = values[i / steps * horizon() + i % steps];
    return values;
  };
  return gather(all, of_window, wants_all, wants_quantiles);
}

std::vector<SourceForecasts> Forecaster::sources(Origins origins) const {
  return gather(origins, horizon(), true, true);
}

double Forecaster::combined(const SourceForecasts& step, const Combination& combination) const {
  if (!mixes_ && std::isnan(step.points[kOwnNets])) return step.points[kMixingNets];
  return combination.point(step, step.points[mixes_ ? kMixingNets : kOwnNets]);
}

void Forecaster::bound(Index origin, std::span<double> values) const {
  double floor = request_.floor.value_or(
      target_.was_negative || past_.was_negative(origin) ? -Packed::kLargest : 0);
  const std::optional<double> whole = schema_.targets[past_.target()].whole;
  const double ceiling = request_.ceiling.value_or(
      whole && past_.highest(origin) <= *whole ? *whole : Packed::kLargest);
  const bool is_total = mixing_ && past_.is_running_total(origin);
  if (is_total) floor = std::max(floor, past_.highest(origin));
  for (double& value : values) {
    if (std::isnan(value)) continue;
    value = std::min(value <= floor ? floor : value, ceiling);
    if (is_total) floor = value;
  }
}

void Forecaster::keep_near_history(Index origin, std::size_t steps,
                                   std::span<double> values) const {
  const double low = past_.lowest(origin);
  const double high = past_.highest(origin);
  const double extent = std::max({high - low, high, -low});
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double lengths =
        static_cast<double>(i % steps + 1) / static_cast<double>(origin - past_.start());
    const double room = kFarthestExtents * extent * std::max(1.0, lengths);
    values[i] = std::clamp(values[i], low - room, high + room);
  }
}

void Forecaster::combine(Index origin, std::span<const SourceForecasts> steps,
                         const Combination& combination, std::span<const QuantileLevel> levels,
                         std::vector<double>& values) const {
  const std::size_t first = values.size();
  const std::size_t count = steps.size();
  values.resize(first + count * (1 + levels.size()));
  const auto own = std::span(values).subspan(first);
  const bool was_negative = past_.was_negative(origin);
  for (std::size_t h = 0; h < count; ++h) {
    const double point = combined(steps[h], combination);
    const double skew =
        combination.skew * (steps[h].mixed[mixture::kMean] - steps[h].mixed[mixture::kMedian]);
    own[h] = gives_mean_ == combines_means() ? point : gives_mean_ ? point + skew : point - skew;
    // The quantiles move with the point. But those near a floor of 0 stand for zeros, which stay.
    const double from = steps[h].points[kMixingNets];
    const bool has_floor = from > 0 && !was_negative;
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const double quantile =
          steps[h].mixed[mixture::kMedian] + combination.spread * steps[h].offset(levels[i]);
      const double share = has_floor ? std::clamp(quantile / from, 0.0, 1.0) : 1;
      own[(1 + i) * count + h] = quantile == from ? point : quantile + share * (point - from);
    }
  }
  if (mixes_) keep_near_history(origin, count, own);
  for (std::size_t i = 0; i <= levels.size(); ++i) bound(origin, own.subspan(i * count, count));
}

bool Forecaster::has_intervals() const {
  return !mixing_ || !target_.intervals.grid.empty();
}

/// Intervals that belong to other nets, or to none, are measured on this history.
Intervals Forecaster::intervals() const {
  return !target_.falls_back && serves(past_.series().history) ? target_.intervals
                                                               : Intervals::measure(own_);
}

std::vector<double> Forecaster::forecast(Origins origins, Index steps,
                                         std::span<const QuantileLevel> levels) const {
  std::vector<double> values;
  if (origins.count == 0) return values;
  if (!has_intervals()) {
    const std::vector<SourceForecasts> all = gather(origins, steps, false, !levels.empty());
    for (Index i = 0; i < origins.count; ++i)
      combine(origins[i], std::span(all).subspan(i * steps, steps), target_.combination, levels,
              values);
    return values;
  }
  const std::vector<double> points = own_.forecast(origins);
  const Intervals spread = levels.empty() ? Intervals() : intervals();
  for (Index i = 0; i < origins.count; ++i) {
    const auto own = std::span(points).subspan(i * horizon(), steps);
    append(values, own);
    append(values, spread.quantiles(own_, origins[i], own, levels));
    for (Index part = 1; part <= 1 + std::ssize(levels); ++part)
      bound(origins[i], std::span(values).last(part * steps).first(steps));
  }
  return values;
}

std::vector<double> Forecaster::forecast_ahead(std::span<const QuantileLevel> levels) const {
  const Index origin = own_end();
  std::vector<double> values;
  if (!has_intervals()) {
    std::vector<Step> steps;
    for (const Index step : past_.series().ahead) steps.push_back({origin, step});
    combine(origin, gather(steps, &WindowForecaster::forecast_ahead, false, !levels.empty()),
            target_.combination, levels, values);
    return values;
  }
  values = own_.forecast_ahead();
  if (!levels.empty()) append(values, intervals().quantiles_ahead(own_, values, levels));
  for (Index part = 0; part <= std::ssize(levels); ++part)
    bound(origin, std::span(values).subspan(part * horizon(), horizon()));
  return values;
}

}  // namespace shoal
