#pragma once

#include "base/thread_pool.h"
#include "data/series/adjusted_series.h"
#include "model/forecast/fleet_events.h"

namespace shoal {

/// A history, of which only the steps before `end` may be learned from.
struct HistoryUntil {
  const TargetHistory* past;
  Index end;
};

/// What a file's series together say about their Effects.
struct FleetEffects {
  bool is_additive = false;
  std::vector<KnownInput> inputs{};
  CoefficientPrior by_input{};
  FleetCycles cycles{};
  CoefficientPrior by_cycle{};
  FleetEvents events{};

  /// Each series has a value before its end. `shares_clock` says whether a time means the same in
  /// all of them.
  static FleetEffects fit(const Schema& schema, std::span<const HistoryUntil> all,
                          std::vector<LongCycle> cycles, bool shares_clock, ThreadPool& pool);

  /// One series' own, drawn toward the fleet's as far as it has too few steps to tell.
  [[nodiscard]] Effects of(const Schema& schema, const HistoryUntil& series) const;
};

}  // namespace shoal
