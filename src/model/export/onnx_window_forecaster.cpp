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

/// After `rows` rows of zeros, so that a history which is too short still has every shape.
Tensor padded(const Tensor& x, Index rows) {
  return op("Pad", {x, x.graph->wholes({rows, 0, 0, 0})});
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

/// Adds each net's forecast from `end`, as horizon x 1.
void add_net_forecasts(const Schema& schema, const WindowSources::Source& source,
                       const WindowHistory& history, const Tensor& end, Tensors& forecasts) {
  const Ensemble& ensemble = *source.ensemble;
  const SeriesScale& scale = *source.scale;
  const PointTransform warp{ensemble.transform.transform, scale.floor};
  const bool differences = takes_differences(warp.transform);
  const Index steps = steps_of(ensemble);
  const Index ahead = known_places(schema).empty() ? 0 : schema.horizon;
  const Tensor truths = column(head(history.truths, end));
  const Tensor scaled = history.others
                            ? head(scaled_channels(schema, history.others, source), end + ahead)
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
  const Tensor levels =
      latest_filled(explained ? whole - head(explained, end) : whole, steps, history.season);
  const Tensor too_short = is_nan(slice(levels, 1, 0, 1));
  const Tensor values = differences ? slice(levels, 1, 1) - slice(levels, 1, 0, -1) : levels;
  const SeriesEnd scaled_series{
      .values = standardised(values, {&scale.target, 1}),
      .holes = transpose(padded(cast(is_nan(truths), Type::f64), steps), {1, 0}),
      .channels =
          scaled ? padded(clip(scaled, -kFarthestChannel, kFarthestChannel), steps) : Tensor{},
      .days = history.days ? padded(column(head(history.days, end)), steps) : Tensor{},
      .ahead = ahead};
  Tensor level;
  if (differences) {
    level = explained ? latest_filled(whole, 1, history.season) - at(explained, end - 1)
                      : slice(levels, 1, -1);
  }

  for (Index i = 0; i < std::ssize(ensemble.members); ++i) {
    const auto& member = ensemble.member<SeriesMember>(i);
    if (!member.is_trained()) continue;
    Tensor y =
        column(member.exported(schema, ensemble.transform, scale, scaled_series, ensemble.trust)) *
            scale.target.spread +
        scale.target.center;
    if (differences) y = level + running_sum(y, 0);
    if (explained) y = y + slice(explained, 0, -ahead);
    forecasts.push_back(where(too_short, kNoValue, unwarped(y, warp)));
  }
}

/// The nets' median, or NaN if any of them is out of range.
Tensor forecast_from(const Schema& schema, const WindowSources& sources,
                     const WindowHistory& history, const Tensor& end) {
  Tensors forecasts;
  for (const WindowSources::Source& source : sources.all)
    add_net_forecasts(schema, source, history, end, forecasts);
  const Tensor all = concat(forecasts, 1);
  const Tensor median =
      where(any(is_beyond(all, Packed::kLargest), 1), kNoValue, known_median(all));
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
  return forecast_from(schema, sources, history, length(history.truths));
}

Tensor recursive_forecast(const Schema& schema, const WindowSources& sources,
                          const WindowHistory& history) {
  const Index horizon = schema.horizon;
  const Tensor size = length(history.truths);
  const Tensor first = at_least(end_of_known(history.truths), 1);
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
  return where(less(first - first_known(history.truths), sources.steps), kNoValue,
               column(slice(last[0], 0, -horizon)));
}

}  // namespace shoal::onnx
