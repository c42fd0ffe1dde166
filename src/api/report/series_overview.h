#pragma once

#include <span>

#include "api/report/plots.h"
#include "api/report/series_scores.h"

// What a forecaster's page opens on: the total of a target, and its largest series.

namespace shoal {

/// One target of one series, as the page lists it.
struct ListedSeries {
  ListedSeries(const Schema& schema, TargetResult own);

  TargetResult result;
  Outlook outlook;
  Index summed;  ///< How many --by columns it is a total over: those in which its id has `*`.

  /// Per step: that of its forecast, by the means if it has any, or else of the steps that were
  /// scored.
  [[nodiscard]] double size() const;
};

/// What may be said of a target's values.
struct Quantity {
  bool is_positive = true;  ///< Nearly always, so that a share of it means something.
  bool adds_up = true;      ///< It is positive, and no percentage.
};

/// Null if no series of `target` has a plot. It names series by their places in `all`.
Json overview_json(const Schema& schema, std::span<const ListedSeries> all, Index target,
                   Quantity quantity, PlotWriter& writer);

/// The places in `all` of the series that overview_json() has named.
std::vector<Index> series_in(const Json& overview);

}  // namespace shoal
