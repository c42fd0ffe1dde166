#pragma once

#include <functional>
#include <span>

#include "api/report/plots.h"
#include "api/report/series_scores.h"

namespace shoal {

/// What differs between the page on a forecaster and that on a backtest.
struct SeriesPage {
  const Schema& schema;
  std::string calendar;  ///< As Calendar::describe() has it, if all series share it.
  /// For each target, whether it is often negative. Where there are plots, those tell.
  std::vector<bool> was_negative;
  /// What the scores were taken on, given those of the series that are no totals.
  std::function<std::string(const SeriesEvaluation&)> heading;
  std::span<const std::string> warnings;
};

/// What both pages show: the verdict, the total and the largest series, and the list of them all.
Json series_content(const SeriesPage& page, SeriesEvaluation scores);

}  // namespace shoal
