#pragma once

#include <optional>
#include <span>

#include "api/options/settings.h"
#include "model/trained_model.h"
#include "optim/population.h"

namespace shoal {

/// What a Search's options ask for.
struct SearchStart {
  /// Throws a UsageError if they make no search, and an Error if it would not fit in memory.
  /// `model` is that of --init, which has been loaded already.
  SearchStart(Index inputs, Index outputs, const Settings& settings,
              std::optional<TrainedModel> model);

  /// A positional model of the architecture with those weights.
  [[nodiscard]] TrainedModel model_with(std::span<const float> weights) const;

  Architecture arch;
  OptimizerConfig optim;
  SearchSpace space;
  std::optional<TrainedModel> init;
  /// Those that say what it searches and how, with the defaults that it took spelled out.
  OptionValues options;
};

}  // namespace shoal
