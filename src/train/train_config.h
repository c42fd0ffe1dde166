#pragma once

#include <optional>
#include <span>
#include <vector>

#include "nn/architecture.h"
#include "nn/optimizer_config.h"
#include "train/fit.h"

namespace shoal {

/// How to train, as far as the user said. The rest follows from each net's own row count, so that
/// no net depends on the size of another.
struct TrainConfig {
  std::vector<LayerSpec> hidden;
  Head head;              ///< But for its number of outputs.
  OptimizerConfig optim;  ///< But for those below.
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
  [[nodiscard]] OptimizerConfig optimizer_for(const Architecture& arch, Index rows) const;
  /// About what a population or second-order method holds for one net in flight.
  [[nodiscard]] double solver_bytes(const Architecture& arch, int threads) const;
  [[nodiscard]] StopRule stop_rule(const OptimizerConfig& own) const;
};

bool has_recurrent_layer(std::span<const LayerSpec> hidden);

}  // namespace shoal
