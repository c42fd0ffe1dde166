#pragma once

#include <optional>
#include <vector>

#include "model/fleet.h"
#include "options/settings.h"
#include "solve/population.h"

namespace shoal {

/// What a Search's options ask for.
struct SearchStart {
  /// Throws a UsageError if they make no search, and an Error if it would not fit in memory.
  SearchStart(Index inputs, Index outputs, const Settings& settings);

  /// A positional model of the plan with those weights.
  [[nodiscard]] Fleet fleet_with(std::vector<float> weights) const;

  Plan plan;
  Recipe recipe;
  SearchSpace space;
  std::optional<EgNetwork> encog;  ///< The net of --init in full, if it came from Encog.
};

}  // namespace shoal
