#pragma once

#include <span>
#include <vector>

#include "backend/gpu/nets/row_store.h"
#include "backend/gpu/nets/weight_store.h"
#include "backend/train_session.h"
#include "nn/ops/route.h"
#include "nn/optimizer_config.h"

// What one net's code asks of the GPU and then waits for. All that wait at once share launches.

namespace shoal {

/// Device::evaluate(), for nets that lie end to end.
struct ScoreRequest {
  WeightRef weights;
  Index nets;
  RowRange rows;
  std::span<float> outputs;
  std::vector<double> sums{};  ///< Gets nets x Architecture::loss_sums().
  Index steps = 0;             ///< Gets RowRange::steps(), if the architecture labels them.
};

/// The summed loss of some positions and its gradient, which go to `total` as order::Summing says.
struct GradientRequest {
  WeightRef weights;
  Sampler sampler;
  Index first = 0;
  Index rows = 0;
  float dropout = 0;
  std::uint32_t dropout_key = 0;
  WeightRef total{};

  // For an architecture that reads steps:
  Route::Terms terms{};
  /// If the terms carry: the state before the batch, and then room for that after it.
  WeightRef carry{};
  ChunkStats* stats = nullptr;  ///< To add to.
};

/// At least one of some steps within an epoch.
struct StepRequest {
  GradientRequest batch;  ///< The first step's. Its slots follow its weights.
  const OptimizerConfig* optim = nullptr;
  float last_loss = 0;
  std::vector<order::Step> steps{};

  /// Gets the mean of each step that was tried. None is tried after one whose chunks fell back.
  std::vector<float> losses{};
  bool is_sound = true;
};

/// At least one step of a net that one work-group trains, and as many more as suit a launch.
struct TrainRequest {
  const Architecture& arch;
  const OptimizerConfig& optim;
  WeightRef state;  ///< Its weights, their two slots, their average, and the best of them.
  Sampler sampler;
  Index step = 0;  ///< These two are updated.
  order::TrainProgress progress{};
  Index last_step = 0;
  const EpochRule* rule = nullptr;  ///< Null unless the card ends epochs. Its rows must be held.

  std::vector<EpochsRun::Losses> ended{};  ///< Gets those of each epoch that it ended.

  [[nodiscard]] WeightRef average() const { return state + 3 * arch.padded_weights(); }
  [[nodiscard]] WeightRef best() const { return state + 4 * arch.padded_weights(); }
};

/// Device::curvature().
struct CurvatureRequest {
  std::span<const float> weights;
  const RowSource& rows;
  std::span<double> matrix;
};

}  // namespace shoal
