#pragma once

#include "model/core/ensemble.h"
#include "model/export/onnx_vectors.h"

namespace shoal::onnx {

/// The ensembles of a WindowForecaster.
struct WindowSources {
  /// The arguments must outlive it. Without a scale or a trained member, it adds nothing.
  void add(const Ensemble& ensemble, const std::optional<SeriesScale>& scale);

  struct Source {
    const Ensemble* ensemble;
    const SeriesScale* scale;
  };
  std::vector<Source> all;
  Index least_steps = kEnd;  ///< With fewer, no member serves a history.
  Index steps = 0;           ///< With so many, each member has all of its lags.
  bool has_waves = false;
  bool aims_at_mean = false;
};

/// What nets on a window read of a series.
struct WindowHistory {
  Tensor truths;  ///< A vector.
  /// Steps x channels, with two horizons more steps than the truths. Empty if there are none.
  Tensor others;
  Tensor days;  ///< Of the truths and of a horizon more, if the graph takes dates.
  Index season;
  bool was_negative;
};

/// WindowForecaster::forecast() from the end of the truths, as horizon x 1. It is NaN unless each
/// member has all of its lags.
Tensor window_forecast(const Schema& schema, const WindowSources& sources,
                       const WindowHistory& history);
/// WindowForecaster::forecast_ahead(), for truths that some member serves. They may end in holes.
Tensor recursive_forecast(const Schema& schema, const WindowSources& sources,
                          const WindowHistory& history);

}  // namespace shoal::onnx
