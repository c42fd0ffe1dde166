// ScaledSeries and Forecaster, as nodes.

#include "model/export/onnx_forecaster.h"

#include <algorithm>
#include <cmath>

#include "data/series/scaled_series.h"
#include "model/export/onnx_inputs.h"
#include "model/export/onnx_window.h"

namespace shoal::onnx {
namespace {

struct ScaledEnsemble {
  const Ensemble* ensemble;
  const SeriesScale* scale;
};

/// The ensembles that forecast one target.
std::vector<ScaledEnsemble> trained_ensembles(const TrainedModel& model, const GroupModel& group,
                                              Index target) {
  std::vector<ScaledEnsemble> sources;
  const auto add = [&](const Ensemble& ensemble, const std::optional<SeriesScale>& scale) {
    if (scale && ensemble.is_trained()) sources.push_back({&ensemble, &*scale});
  };
  const SeriesTarget& own = group.series->targets[target];
  // The shared nets would then measure the series anew from each history.
  if (!own.shared_scale && model.shared[target].is_trained()) return {};
  add(group.ensembles[target], own.own_scale);
  add(model.shared[target], own.shared_scale);
  return sources;
}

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

/// The last `steps` of a column as a row, with holes filled as in TargetHistory, and NaN before its
/// start.
Tensor latest_filled(const Tensor& column, Index steps, Index season) {
  const Index kept = std::max(steps, season);
  const Tensor none = column.graph->constant(Type::f64, std::vector(kept, kNoValue), {kept});
  const Tensor all = fold(none, {column}, [&](const Tensor& past, const std::vector<Tensor>& now) {
    const Tensor seasonal = gather(past, 0, {kept - season});
    const Tensor usual = where(is_nan(seasonal), slice(past, 0, -1), seasonal);
    return slice(concat({past, where(is_nan(now[0]), usual, now[0])}, 0), 0, 1);
  });
  return reshape(slice(all, 0, -steps), {1, steps});
}

/// After `rows` rows of zeros, so that a history which is too short still has every shape.
Tensor padded(const Tensor& x, Index rows) {
  return op("Pad", {x, x.graph->wholes({rows, 0, 0, 0})});
}

/// Of rows x columns: the median of each column, or NaN if any of it is out of range.
Tensor median(const std::vector<Tensor>& forecasts) {
  const Index count = std::ssize(forecasts);
  const Tensor all = concat(forecasts, 0);
  const Tensor broken = is_beyond(all, Packed::kLargest);
  const Tensor sorted = all.graph
                            ->node("TopK", {where(broken, 0, all), all.graph->wholes({count})},
                                   {Attribute::whole("axis", 0)}, 2)
                            .front();
  return where(any(broken, 0), kNoValue, mean(slice(sorted, 0, (count - 1) / 2, count / 2 + 1), 0));
}

class ForecastNodes {
 public:
  ForecastNodes(Graph& graph, const Schema& schema, const InputColumns& input_columns, bool dated)
      : schema_(schema),
        timings_(channel_timings(schema)),
        ahead_(std::ranges::count(timings_, Timing::known) > 0 ? schema.horizon : 0),
        table_(read_table(graph, schema, input_columns)),
        first_target_(std::ssize(input_columns.numbers) - std::ssize(schema.targets) -
                      (dated ? 1 : 0)),
        days_(dated ? history(slice(table_.cells, 1, -1)) : Tensor{}) {}

  [[nodiscard]] Index ahead() const { return ahead_; }

  /// Horizon x 1.
  [[nodiscard]] Tensor forecast(Index target, const std::vector<ScaledEnsemble>& sources,
                                bool was_negative) const {
    const Tensor truths = history(gather(table_.cells, 1, {first_target_ + target}));
    const Tensor others = other_inputs(target);
    std::vector<Tensor> forecasts;
    for (const ScaledEnsemble& source : sources)
      add_forecasts(target, source, truths, others, forecasts);
    Tensor result = median(forecasts);
    if (!was_negative)
      result = where(any(less(truths, 0), 0), result, where(less(result, 0), 0, result));

    Tensor refused = either(any(table_.refused, 0), is_nan(slice(truths, 0, -1)));
    if (ahead_ > 0) {
      const Tensor known = gather(slice(others, 0, -ahead_), 1, known_channels());
      refused = either(refused, any(any(is_nan(known), 0), 1));
    }
    return transpose(where(refused, kNoValue, result), {1, 0});
  }

 private:
  [[nodiscard]] Tensor history(const Tensor& x) const {
    return ahead_ > 0 ? slice(x, 0, 0, -ahead_) : x;
  }

  [[nodiscard]] Dims known_channels() const {
    Dims known;
    for (Index c = 0; c < std::ssize(timings_); ++c) {
      if (timings_[c] == Timing::known) known.push_back(c);
    }
    return known;
  }

  /// Each feature's inputs in turn, then the other targets.
  [[nodiscard]] Tensor other_inputs(Index target) const {
    if (timings_.empty()) return {};
    Dims places;
    const Preprocessing preprocessing(schema_);
    for (const FeatureStep& step : preprocessing.steps()) {
      for (Index i = 0; i < step.inputs; ++i) places.push_back(step.first_input + i);
    }
    for (Index t = 0; t < std::ssize(schema_.targets) && !schema_.separate_targets; ++t) {
      if (t != target) places.push_back(schema_.inputs() + first_target_ + t);
    }
    return gather(concat({table_.dense, table_.one_hot ? cast(table_.one_hot, Type::f64) : Tensor{},
                          table_.cells},
                         1),
                  1, places);
  }

  /// Scaled, with a missing value carried over from before.
  [[nodiscard]] Tensor channels(const Tensor& others, const ScaledEnsemble& source) const {
    std::vector<Scale> scales = source.scale->inputs;
    const std::vector<Scale>& fixed = source.ensemble->transform.fixed;
    for (std::size_t c = 0; c < scales.size(); ++c) {
      if (timings_[c] == Timing::fixed && !fixed.empty()) scales[c] = fixed[c];
    }
    const Tensor zeros =
        others.graph->constant(Type::f64, std::vector<double>(scales.size()), {std::ssize(scales)});
    return scan(zeros, {standardised(others, scales)},
                [](const Tensor& before, const std::vector<Tensor>& now) {
                  return where(is_nan(now[0]), before, now[0]);
                });
  }

  /// Adds each net's forecast, as 1 x horizon.
  void add_forecasts(Index target, const ScaledEnsemble& source, const Tensor& truths,
                     const Tensor& others, std::vector<Tensor>& forecasts) const {
    const Ensemble& ensemble = *source.ensemble;
    const SeriesScale& scale = *source.scale;
    const PointTransform warp{ensemble.transform.transform, scale.floor};
    const bool differences = takes_differences(warp.transform);
    const Index steps = steps_of(ensemble);
    const Tensor scaled = others ? channels(others, source) : Tensor{};
    Tensor explained;
    Tensor levels = warped(truths, warp);
    if (!scale.effects.empty()) {
      explained = sum(gather(scaled, 1, known_channels()) * scale.effects, 1);
      levels = levels - history(explained);
    }
    levels = latest_filled(levels, steps, schema_.targets[target].season);
    const Tensor too_short = is_nan(slice(levels, 1, 0, 1));
    const Tensor values = differences ? slice(levels, 1, 1) - slice(levels, 1, 0, -1) : levels;
    const SeriesEnd scaled_series{
        .values = standardised(values, {&scale.target, 1}),
        .holes = transpose(padded(cast(is_nan(truths), Type::f64), steps), {1, 0}),
        .channels =
            scaled ? padded(clip(scaled, -kFarthestChannel, kFarthestChannel), steps) : Tensor{},
        .days = days_ ? padded(days_, steps) : Tensor{},
        .ahead = ahead_};

    for (Index i = 0; i < std::ssize(ensemble.members); ++i) {
      const auto& member = ensemble.member<SeriesMember>(i);
      if (!member.is_trained()) continue;
      Tensor y =
          member.exported(schema_, ensemble.transform, scale, scaled_series, ensemble.trust) *
              scale.target.spread +
          scale.target.center;
      if (differences) y = slice(levels, 1, -1) + op("CumSum", {y, last_axis(y)});
      if (explained) y = y + transpose(slice(explained, 0, -ahead_), {1, 0});
      forecasts.push_back(where(too_short, kNoValue, unwarped(y, warp)));
    }
  }

  static Tensor last_axis(const Tensor& row) {
    return row.graph->constant(Type::i64, std::vector{1.0}, {});
  }

  const Schema& schema_;
  std::vector<Timing> timings_;
  Index ahead_;  ///< The rows that follow the history.
  Encoded table_;
  Index first_target_;  ///< Among the numbers.
  Tensor days_;
};

}  // namespace

Index steps_needed(const TrainedModel& model, const GroupModel& group) {
  Index steps = 0;
  for (Index t = 0; t < std::ssize(group.series->targets); ++t) {
    const std::vector<ScaledEnsemble> sources = trained_ensembles(model, group, t);
    if (sources.empty()) return 0;
    for (const ScaledEnsemble& source : sources)
      steps = std::max(steps, steps_of(*source.ensemble));
  }
  return steps;
}

Manifest add_forecaster(Graph& graph, const TrainedModel& model, const GroupModel& group) {
  const Schema& schema = model.schema;
  if (schema.all_lags)
    fail("a forecaster with --lags all cannot be exported; train with a number of --lags");
  std::vector<std::vector<ScaledEnsemble>> sources(group.series->targets.size());
  bool dated = false;
  for (Index t = 0; t < std::ssize(sources); ++t) {
    sources[t] = trained_ensembles(model, group, t);
    for (const ScaledEnsemble& source : sources[t])
      dated = dated || !source.ensemble->transform.periods.empty();
  }
  InputColumns input_columns(model.schema, model.options);
  if (dated && schema.clock) {
    input_columns.numbers.push_back(
        {.name = fmt::format("{}", fmt::join(schema.clock->columns, ",")),
         .is_date = true,
         .required = true});
  }

  const ForecastNodes nodes(graph, schema, input_columns, dated);
  std::vector<Tensor> targets(sources.size());
  for (Index t = 0; t < std::ssize(sources); ++t)
    targets[t] = nodes.forecast(t, sources[t], group.series->targets[t].was_negative);
  graph.output("prediction", concat(targets, 1), {schema.horizon, std::ssize(targets)});

  Manifest manifest(schema, input_columns);
  manifest.rows +=
      fmt::format(" It takes at least {} of history", count_of(steps_needed(model, group), "row"));
  manifest.rows += nodes.ahead() > 0
                       ? fmt::format(", and then {} more with the known columns.", nodes.ahead())
                       : ".";
  return manifest;
}

}  // namespace shoal::onnx
