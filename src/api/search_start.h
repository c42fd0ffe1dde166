#pragma once

#include <optional>
#include <vector>

#include "api/options/settings.h"
#include "io/encog/eg_network.h"
#include "model/trained_model.h"
#include "optim/population.h"

namespace shoal {

/// What a Search's options ask for.
struct SearchStart {
  /// Throws a UsageError if they make no search, and an Error if it would not fit in memory.
  SearchStart(Index inputs, Index outputs, const Settings& settings);

  /// A positional model of the architecture with those weights.
  [[nodiscard]] TrainedModel model_with(std::vector<float> weights) const;

  Architecture arch;
  OptimizerConfig optim;
  SearchSpace space;
  std::optional<EgNetwork> encog;  ///< The net of --init in full, if it came from Encog.
};

}  // namespace shoal
