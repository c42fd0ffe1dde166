#pragma once

#include "model/forecast/evidence.h"
#include "model/forecast/series_score.h"

namespace shoal {

/// What a series' forecasts from `boundary` on show.
struct HeldOutTrial {
  /// Each forecast is combined by the errors that were known at its origin, so it flatters nothing.
  SeriesScore score;
  Evidence evidence;

  /// From evenly spread origins, which forecast about `most_steps` steps in all.
  static HeldOutTrial run(const Forecaster& forecaster, Index boundary, Index most_steps);
};

}  // namespace shoal
