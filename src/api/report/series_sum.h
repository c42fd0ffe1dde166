#pragma once

#include <optional>
#include <span>

#include "model/forecast/plot_data.h"

namespace shoal {

/// The plots of many series, added up time by time.
struct SeriesSum {
  /// `actual` adds the values that there are, and `filled` also what fills the gaps, if that is
  /// enough to see. The forecast and its means add them all. A line in the history adds the series
  /// that have an actual value, and has a gap where it lacks over a hundredth of those values. No
  /// line has a band.
  PlotData plot;
  Index late = 0;            ///< Series that begin after the plot does.
  Index stopped = 0;         ///< Those whose rows have stopped, and that are forecast.
  double stopped_share = 0;  ///< Their part of the forecast; of the means, if there are any.

  /// None unless the plots lie on one calendar, and are forecast for the same times. None of
  /// `plots` is empty.
  static std::optional<SeriesSum> of(std::span<const PlotData* const> plots);
};

}  // namespace shoal
