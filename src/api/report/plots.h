#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "api/report/influence.h"
#include "model/forecast/plot_data.h"

namespace shoal {

/// What a page shows of the user's rows. With no data it is empty.
struct Plots {
  std::map<std::string, std::vector<PlotData>, std::less<>> series{};  ///< By id, then by target.
  std::vector<Influences> influences{};
};

/// A plot's forecast added up over its steps, beside the history.
struct Outlook {
  /// `season` is in steps.
  Outlook(const PlotData& plot, Index season);

  Index steps = 0;  ///< 0 if it has no forecast.
  double sum = NAN;
  /// It is compared with the latest steps that lie whole seasons before it: so many steps.
  Index lag = 0;
  /// Their sum. NaN if the plot lacks them, or gaps make up over a tenth of it.
  double before = NAN;

  /// In percent; NaN with nothing to compare.
  [[nodiscard]] double change() const { return before > 0 ? 100 * (sum / before - 1) : NAN; }
};

/// Writes the plots of one page.
class PlotWriter {
 public:
  /// `band` is the intervals' name, such as "80%". `schema` must outlive it.
  PlotWriter(const Schema& schema, std::string band) : schema_(schema), band_(std::move(band)) {}

  Json plot_json(const PlotData& plot, Index target);
  /// The times of the plots that have been written, to which those refer.
  [[nodiscard]] Json times_json() const;

 private:
  const Schema& schema_;
  std::string band_;
  std::map<Tick, Index> places_;  ///< Of each time in these two:
  std::vector<Tick> ticks_;
  std::vector<std::string> texts_;
};

}  // namespace shoal
