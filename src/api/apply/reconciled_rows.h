#pragma once

#include <span>
#include <vector>

#include "api/apply/forecast_table.h"
#include "data/series/panel.h"
#include "model/forecast/plot_data.h"

namespace shoal {

/// These levels, and then the two that give a forecast's *range*: the values that it holds
/// possible.
std::vector<QuantileLevel> with_range_levels(std::span<const QuantileLevel> levels);

/// Makes the means of the series of `panel` and of their totals add up, at each time and for each
/// target. Quantiles move with their means.
///
/// `rows` have so many levels, of with_range_levels(). They may be in any order, and those with no
/// ticks are passed over. A total with no forecast gets the sum of its parts'.
///
/// Each target gets a further horizon of values: the series' means as they were, added up.
void reconcile_rows(const Panel& panel, Index levels, std::span<ForecastRows> rows,
                    ThreadPool& pool);

/// Gives each total the sums of its series' ForecastRows::parts.
void add_up_parts(const Schema& schema, std::span<ForecastRows> rows);

/// Gives a report's plots the reconciled forecasts. It does nothing for a panel without totals.
class ReconciledPlots {
 public:
  explicit ReconciledPlots(const Panel& panel);

  /// The last line of `plot`, which must stay where it is, has that forecast with usual_band().
  /// Each group may come from another thread.
  void add(Index group, const Forecaster& forecaster, PlotData& plot);
  void redraw(ThreadPool& pool);

 private:
  const Panel& panel_;
  std::vector<QuantileLevel> levels_;
  std::vector<ForecastRows> rows_;  ///< By group.
  std::vector<PlotData*> plots_;    ///< By group, then by target.
};

}  // namespace shoal
