#pragma once

#include "base/thread_pool.h"
#include "model/forecast/event_series.h"
#include "model/forecast/regression.h"

namespace shoal {

/// What a file's series together say about their events.
struct FleetEvents {
  std::vector<Index> events{};   ///< Those that they have seen. These and the next two rise.
  std::vector<Index> closing{};  ///< The terms at which all were 0.
  std::vector<Index> terms{};    ///< Those that have an effect,
  CoefficientPrior by_term{};    ///< and what that is.

  static FleetEvents fit(std::span<EventSeries> all, ThreadPool& pool);

  /// One series' own, drawn toward the fleet's as far as it has too few dates to tell. It learns by
  /// itself an event that the fleet has not seen.
  [[nodiscard]] EventEffects of(EventSeries series) const;
};

}  // namespace shoal
