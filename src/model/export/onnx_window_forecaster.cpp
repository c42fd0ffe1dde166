// ScaledSeries and WindowForecaster, as nodes.

#include "model/export/onnx_window_forecaster.h"

#include <algorithm>
#include <cmath>

#include "model/export/onnx_inputs.h"
#include "model/export/onnx_series.h"
#include "model/export/onnx_window.h"
#include "model/forecast/window_forecaster.h"

namespace shoal::onnx {
namespace {

Index steps_of(const Ensemble& ensemble) {
  Index steps = 0;
  for (Index i = 0; i < std::ssize(ensemble.members); ++i) {
    const auto& member = ensemble.member<SeriesMember>(i);
    if (member.is_trained())
      steps = std::max(steps, member.exported_steps(ensemble.transform.season));
  }
  return steps + (takes_differences(ensemble.transform.transform) ? 1 : 0);
}

Tensor warped(const Tensor& x, const PointTransform& warp) {
  if (!warp.is_log()) return warp.transform == Transform::log1p ? op("Log", {x + 1}) : x;
  return where(less(x, warp.floor), std::log(warp.floor) - op("Log", {2 - x / warp.floor}),
               op("Log", {x}));
}

Tensor unwarped(const Tensor& y, const PointTransform& warp) {
  if (!warp.is_log()) return warp.transform == Transform::log1p ? op("Exp", {y}) - 1 : y;
  const Tensor x = op("Exp", {y});
  return where(less(x, warp.floor), (2 - warp.floor / x) * warp.floor, x);
}

/// Scaled, with a missing value carried over from before.
Tensor scaled_channels(const Schema& schema, const Tensor& others,
                       const WindowSources::Source& source) {
  const std::vector<Timing> timings = channel_timings(schema);
  std::vector<Scale> scales = source.scale->inputs;
  const std::vector<Scale>& fixed = source.ensemble->transform.fixed;
  for (std::size_t c = 0; c < scales.size(); ++c) {
    if (timings[c] == Timing::fixed && !fixed.empty()) scales[c] = fixed[c];
  }
  return carried(standardised(others, scales), std::ssize(scales));
}

/// Adds each net's forecast from `end`, as horizon x 1. It is NaN if the net has too few steps.
void add_net_forecasts(const Schema& schema, const WindowSources::Source& source,
                       const WindowHistory& history, const Tensor& end, Tensors& forecasts) {
  const Ensemble& ensemble = *source.ensemble;
  const SeriesScale& scale = *source.scale;
  const PointTransform warp{ensemble.transform.transform, scale.floor};
  const bool differences = takes_differences(warp.transform);
  const Index ahead = known_places(schema).empty() ? 0 : schema.horizon;
  const Tensor start = at_most(first_known(history.truths), end - 1);
  const Tensor truths = part(history.truths, start, end);
  const Tensor scaled =
      history.others ? part(scaled_channels(schema, history.others, source), start, end + ahead)
                     : Tensor{};
  Tensor explained;
  if (!scale.effects.empty()) {
    const Tensor known = gather(scaled, 1, known_places(schema));
    explained =
        sum((scale.known_lows.empty() ? known : clamp(known, scale.known_lows, scale.known_highs)) *
                scale.effects,
            1);
  }
  const Tensor whole = warped(truths, warp);
  const Tensor of_history = explained ? flat(slice(explained, 0, 0, -ahead)) : Tensor{};
  const Tensor levels = with_holes_filled(explained ? whole - of_history : whole, history.season);
  const Tensor values = differences ? levels - at(levels, range(end - start) - 1) : levels;
  const SeriesEnd scaled_series{
      .values = standardised(values, {&scale.target, 1}),
      .holes = cast(is_nan(truths), Type::f64),
      .channels = scaled ? clip(scaled, -kFarthestChannel, kFarthestChannel) : Tensor{},
      .days = history.days ? part(history.days, start, end) : Tensor{},
      .ahead = ahead};
  Tensor level;
  if (differences)
    level =
        slice(explained ? with_holes_filled(whole, history.season) - of_history : levels, 0, -1);

  for (Index i = 0; i < std::ssize(ensemble.members); ++i) {
    const auto& member = ensemble.member<SeriesMember>(i);
    if (!member.is_trained()) continue;
    Tensor y =
        column(member.exported(schema, ensemble.transform, scale, scaled_series, ensemble.trust)) *
            scale.target.spread +
        scale.target.center;
    if (differences) y = level + running_sum(y, 0);
    if (explained) y = y + slice(explained, 0, -ahead);
    forecasts.push_back(where(less(end - start, member.least_steps(ensemble.transform.season)),
                              kNoValue, unwarped(y, warp)));
  }
}

/// The median of the nets whose forecasts are in range; NaN with none.
Tensor forecast_from(const Schema& schema, const WindowSources& sources,
                     const WindowHistory& history, const Tensor& end) {
  Tensors forecasts;
  for (const WindowSources::Source& source : sources.all)
    add_net_forecasts(schema, source, history, end, forecasts);
  const Tensor all = concat(forecasts, 1);
  const Tensor median = known_median(where(is_beyond(all, Packed::kLargest), kNoValue, all));
  return history.was_negative ? median
                              : where(any(less(history.truths, 0), 0), median, at_least(median, 0));
}

}  // namespace

void WindowSources::add(const Ensemble& ensemble, const std::optional<SeriesScale>& scale) {
  if (!scale || !ensemble.is_trained()) return;
  if (all.empty())
    aims_at_mean = ensemble.transform.counts || ensemble.member<SeriesMember>().aims_at_mean();
  all.push_back({&ensemble, &*scale});
  steps = std::max(steps, steps_of(ensemble));
  has_waves = has_waves || !ensemble.transform.periods.empty();
  for (Index i = 0; i < std::ssize(ensemble.members); ++i) {
    const auto& member = ensemble.member<SeriesMember>(i);
    if (member.is_trained())
      least_steps = std::min(least_steps, member.least_steps(ensemble.transform.season));
  }
}

Tensor window_forecast(const Schema& schema, const WindowSources& sources,
                       const WindowHistory& history) {
  const Tensor end = length(history.truths);
  return where(less(end - first_known(history.truths), sources.steps), kNoValue,
               forecast_from(schema, sources, history, end));
}

Tensor recursive_forecast(const Schema& schema, const WindowSources& sources,
                          const WindowHistory& history) {
  const Index horizon = schema.horizon;
  const Tensor size = length(history.truths);
  const Tensor first =
      clamp(end_of_known(history.truths), first_known(history.truths) + sources.least_steps, size);
  const Tensor reach = first + WindowForecaster::most_recursive(history.season);
  const Tensor steps = range(size + horizon);
  // The state is the truths with the forecasts so far, and the next origin.
  const Tensors last = loop(
      {at(history.truths, steps, kNoValue), first},
      [&](const Tensors& now) { return less(now[1], size + horizon); },
      [&](const Tensors& now) {
        WindowHistory longer = history;
        longer.truths = now[0];
        const Tensor forecast = flat(forecast_from(schema, sources, longer, now[1]));
        const Tensor next = now[1] + horizon;
        return Tensors{at(forecast, steps - now[1], now[0]),
                       where(less(next, reach), next, at_least(next, size))};
      });
  return column(slice(last[0], 0, -horizon));
}

}  // namespace shoal::onnx
