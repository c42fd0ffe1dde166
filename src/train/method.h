#pragma once

#include <optional>
#include <vector>

#include "plan/plan.h"
#include "plan/recipe.h"
#include "train/fit.h"

namespace shoal {

/// How to train, as far as the user said. The rest follows from each net's own row count, so that
/// no net depends on the size of another.
struct Method {
  std::vector<LayerSpec> hidden;
  Head head;      ///< But for its number of outputs.
  Recipe recipe;  ///< But for the four below.
  std::optional<Index> epochs;
  std::optional<Index> batch;
  std::optional<float> rate;
  std::optional<float> weight_decay;
  std::optional<Index> patience;
  std::optional<double> target_loss;

  [[nodiscard]] Recipe recipe_for(Index rows) const;
  [[nodiscard]] StopRule stop_rule(const Recipe& own) const;
};

}  // namespace shoal
