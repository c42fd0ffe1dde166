#pragma once

#include "model/export/onnx_series.h"
#include "model/export/onnx_window_forecaster.h"
#include "model/trained_model.h"

namespace shoal::onnx {

/// What the forecast of one target of a series is made of, as its Forecaster would decide it.
struct ForecastPlan {
  /// The arguments must outlive it.
  ForecastPlan(const TrainedModel& model, const GroupModel& group, Index place);

  /// The steps of history that its graph needs; 0 if no graph can give its forecast.
  [[nodiscard]] Index steps_needed() const;
  /// Whether that source can move the forecast.
  [[nodiscard]] bool uses(int source) const;
  /// Whether it runs the mixing nets, if only for quantiles or for the mean.
  [[nodiscard]] bool runs_mixing() const;
  /// Whether they read the dates of the steps ahead.
  [[nodiscard]] bool needs_dates_ahead() const;

  const TrainedModel& model;
  Index place;  ///< Among the targets.
  const SeriesTarget& target;
  ForecastRequest request;
  /// Whether the forecast goes through a Combination. If not, it is that of the own nets.
  bool combines;
  std::vector<QuantileLevel> levels;  ///< Of the stored --quantiles, if it combines.
  WindowSources own;                  ///< With the shared nets, unless the mixing nets take part.
  WindowSources shared;
  bool combines_means = false;
  bool gives_mean = false;
};

/// Forecaster::forecast_ahead(), as horizon x (the point, then each level's quantile). `others` are
/// those of a WindowHistory. Where the graph has no answer, some of the result is NaN.
Tensor forecast_ahead(const ForecastPlan& plan, const SeriesNodes& series, const Tensor& others,
                      const Tensor& lacks_dates_ahead);

}  // namespace shoal::onnx
