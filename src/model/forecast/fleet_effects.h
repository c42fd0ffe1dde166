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

  /// One series' own, drawn toward the fleet's as far as it has too few steps to tell.
  [[nodiscard]] Effects of(const Schema& schema, const HistoryUntil& series) const;
};

struct FittedEffects {
  FleetEffects fleet;
  std::vector<Effects> own;  ///< What fleet.of() gives for each of its series.
};

/// Each series has a value before its end. `shares_clock` says whether a time means the same in all
/// of them.
FittedEffects fit_fleet_effects(const Schema& schema, std::span<const HistoryUntil> all,
                                std::vector<LongCycle> cycles, bool shares_clock, ThreadPool& pool);

}  // namespace shoal
