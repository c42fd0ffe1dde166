#pragma once

#include <optional>
#include <span>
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
  Recipe recipe;  ///< But for those below.
  std::optional<Index> epochs;
  std::optional<Index> batch;
  std::optional<Index> population;
  std::optional<float> rate;
  std::optional<float> weight_decay;
  std::optional<float> clip;
  std::optional<Index> patience;
  std::optional<double> target_loss;
  std::optional<Index> memory{};  ///< For initial_weights().

  /// Throws a UsageError if the optimizer cannot train one of the layers.
  void check_layers() const;
  [[nodiscard]] Recipe recipe_for(const Plan& plan, Index rows) const;
  /// About what a population or second-order method holds for one net in flight.
  [[nodiscard]] double solver_bytes(const Plan& plan, int threads) const;
  [[nodiscard]] StopRule stop_rule(const Recipe& own) const;
};

bool has_recurrent_layer(std::span<const LayerSpec> hidden);

}  // namespace shoal
