// A forecaster's inputs and outputs.

#include "model/export/onnx_forecaster.h"

#include <algorithm>

#include "model/export/onnx_combination.h"
#include "model/export/onnx_dates.h"
#include "model/export/onnx_effects.h"
#include "model/export/onnx_inputs.h"
#include "model/export/onnx_wild_values.h"
#include "model/forecast/series_defaults.h"

namespace shoal::onnx {
namespace {

std::vector<ForecastPlan> plans_of(const TrainedModel& model, const GroupModel& group) {
  std::vector<ForecastPlan> plans;
  plans.reserve(group.series->targets.size());
  for (Index t = 0; t < std::ssize(group.series->targets); ++t) plans.emplace_back(model, group, t);
  return plans;
}

/// Whether the series had the steps of the training file.
bool has_file_calendar(const Schema& schema, const SeriesInfo& series) {
  return schema.calendar &&
         series.calendar == schema.calendar->steps.describe(schema.clock->decimals);
}

/// The rows that a graph takes.
struct RowLayout {
  RowLayout(const TrainedModel& model, const SeriesInfo& series,
            std::span<const ForecastPlan> plans) {
    const Schema& schema = model.schema;
    const bool needs_dates_ahead = std::ranges::any_of(plans, &ForecastPlan::needs_dates_ahead);
    // So that a fleet's files take the same columns, it does not matter which sources have weight.
    is_dated = std::ranges::any_of(plans, [](const ForecastPlan& plan) {
      return plan.own.has_waves || plan.shared.has_waves;
    });
    if (model.mixes() && schema.clock->dated() && schema.calendar)
      is_dated = is_dated || !choose_periods(schema.calendar->steps, series.steps).empty();
    is_dated = is_dated || needs_dates_ahead;
    const bool has_known = !known_places(schema).empty();
    if (is_dated && !has_known && model.mixing && has_file_calendar(schema, series))
      calendar = StepTable::of(schema.calendar->steps, series.last);
    if (has_known || (needs_dates_ahead && !calendar)) ahead = schema.horizon;
  }

  bool is_dated = false;              ///< Whether the last of the numbers is the date.
  Index ahead = 0;                    ///< The rows that follow the history.
  std::optional<StepTable> calendar;  ///< With no such rows, it may give their dates.
};

class ForecastNodes {
 public:
  ForecastNodes(Graph& graph, const TrainedModel& model, const InputColumns& input_columns,
                const RowLayout& layout)
      : model_(model),
        schema_(model.schema),
        ahead_(layout.ahead),
        table_(read_table(graph, schema_, input_columns)),
        refused_(flat(any(table_.refused, 0))),
        first_target_(std::ssize(input_columns.numbers) - std::ssize(schema_.targets) -
                      (layout.is_dated ? 1 : 0)) {
    if (!layout.is_dated) return;
    days_ = where(refused_, 0, flat(slice(table_.cells, 1, -1)));
    if (ahead_ == 0) {
      const Tensor later = layout.calendar
                               ? layout.calendar->days_after(slice(days_, 0, -1), schema_.horizon)
                               : vector_of(days_, std::vector(schema_.horizon, kNoValue));
      days_ = concat({days_, later}, 0);
    }
    lacks_dates_ahead_ = is_nan(slice(days_, 0, -1));
    days_ = known_or(days_, slice(days_, 0, 0, 1));
  }

  /// Horizon x (the point, then each level's quantile).
  [[nodiscard]] Tensor forecast(const ForecastPlan& plan) const {
    const Index horizon = schema_.horizon;
    Tensor truths = flat(history(gather(table_.cells, 1, {first_target_ + plan.place})));
    Tensor refused = either(refused_, is_nan(slice(truths, 0, -1)));
    // The nodes that follow need a value, and one that is finite.
    truths = where(refused, 0, truths);
    if (model_.mixing && !schema_.has_own_calendars) truths = without_wild(truths);
    SeriesNodes series(truths, schema_.targets[plan.place], horizon);
    series.days = days_;
    const Tensor others = other_inputs(plan.place);
    if (const Dims known = known_places(schema_); !known.empty()) {
      series.known = gather(slice(others, 0, 0, -horizon), 1, known);
      refused = either(refused, any(flat(is_nan(slice(series.known, 0, -horizon))), 0));
    }
    const Tensor values = forecast_ahead(plan, series, others, lacks_dates_ahead_);
    return where(either(refused, any(flat(is_nan(values)), 0)), kNoValue, values);
  }

 private:
  [[nodiscard]] Tensor history(const Tensor& x) const {
    return ahead_ > 0 ? slice(x, 0, 0, -ahead_) : x;
  }

  /// Each feature's inputs in turn, then the other targets. The history is followed by two
  /// horizons, in which all is NaN but what is known ahead.
  [[nodiscard]] Tensor other_inputs(Index target) const {
    const std::vector<Timing> timings = channel_timings(schema_);
    if (timings.empty()) return {};
    Dims places;
    const Preprocessing preprocessing(schema_);
    for (const FeatureStep& step : preprocessing.steps()) {
      for (Index i = 0; i < step.inputs; ++i) places.push_back(step.first_input + i);
    }
    for (Index t = 0; t < std::ssize(schema_.targets) && !schema_.separate_targets; ++t) {
      if (t != target) places.push_back(schema_.inputs() + first_target_ + t);
    }
    const Tensor all =
        gather(concat({table_.dense, table_.one_hot ? cast(table_.one_hot, Type::f64) : Tensor{},
                       table_.cells},
                      1),
               1, places);
    std::vector<double> rows_ahead(timings.size());
    std::ranges::transform(timings, rows_ahead.begin(), [&](Timing timing) {
      return static_cast<double>(timing == Timing::known ? ahead_ : 0);
    });
    const Tensor size = length(all) - ahead_;
    const Tensor steps = range(size + 2 * schema_.horizon);
    return where(less(column(steps), size + rows_ahead), at(all, steps), kNoValue);
  }

  const TrainedModel& model_;
  const Schema& schema_;
  Index ahead_;
  Encoded table_;
  Tensor refused_;
  Index first_target_;  ///< Among the numbers.
  Tensor days_;         ///< These two are empty if the graph takes no dates.
  Tensor lacks_dates_ahead_;
};

std::string history_text(const TrainedModel& model, Index steps, const RowLayout& layout) {
  std::string text = fmt::format(" It takes at least {} of history", count_of(steps, "row"));
  if (layout.ahead > 0) {
    text += fmt::format(", and then {} more with {}", layout.ahead,
                        known_places(model.schema).empty() ? "their dates" : "the known columns");
  }
  text += model.mixing ? ". All of the history counts, so give it whole." : ".";
  if (layout.calendar) {
    text += fmt::format(" The steps ahead follow the last date: {}.",
                        model.schema.calendar->steps.describe());
  }
  return text;
}

}  // namespace

Index steps_needed(const TrainedModel& model, const GroupModel& group) {
  Index steps = 0;
  for (const ForecastPlan& plan : plans_of(model, group)) {
    if (plan.steps_needed() == 0) return 0;
    steps = std::max(steps, plan.steps_needed());
  }
  return steps;
}

Manifest add_forecaster(Graph& graph, const TrainedModel& model, const GroupModel& group) {
  const Schema& schema = model.schema;
  if (schema.all_lags)
    fail("a forecaster with --lags all cannot be exported; train with a number of --lags");
  const std::vector<ForecastPlan> plans = plans_of(model, group);
  for (const ForecastPlan& plan : plans) {
    if (plan.runs_mixing() && has_cycle_effects(plan.target.effects) && !schema.clock->dated() &&
        !has_file_calendar(schema, *group.series))
      fail("{} has other steps than the rest of its file, so it cannot be exported; train it alone",
           quote(group.id));
  }
  const RowLayout layout(model, *group.series, plans);
  InputColumns input_columns(model.schema, model.options);
  if (layout.is_dated) {
    input_columns.numbers.push_back(
        {.name = fmt::format("{}", fmt::join(schema.clock->columns, ",")),
         .is_date = true,
         .required = true});
  }

  const ForecastNodes nodes(graph, model, input_columns, layout);
  const bool has_quantiles =
      std::ranges::none_of(plans, [](const ForecastPlan& plan) { return plan.levels.empty(); });
  Tensors points;
  Tensors quantiles;
  for (const ForecastPlan& plan : plans) {
    const Tensor values = nodes.forecast(plan);
    points.push_back(slice(values, 1, 0, 1));
    if (has_quantiles) quantiles.push_back(slice(values, 1, 1));
  }
  graph.output("prediction", concat(points, 1), {schema.horizon, std::ssize(plans)});

  Manifest manifest(schema, input_columns);
  manifest.rows += history_text(model, steps_needed(model, group), layout);
  if (!has_quantiles) return manifest;
  const Dims shape{schema.horizon, std::ssize(plans), std::ssize(plans.front().levels)};
  graph.output("quantiles", reshape(concat(quantiles, 1), shape), shape);
  manifest.lists.push_back({"quantiles", {}});
  for (const QuantileLevel& level : plans.front().levels)
    manifest.lists.back().names.push_back(fmt::format("{}", level.share));
  return manifest;
}

}  // namespace shoal::onnx
