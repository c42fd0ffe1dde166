#pragma once

#include <cstdint>
#include <vector>

#include "nn/ops/route.h"
#include "nn/steps.h"

namespace shoal {

/// Some of the rows of one gradient, for a device that shares them with others.
struct BatchSlice {
  /// All the rows as they are, with no dropout.
  static BatchSlice of_all(const Architecture& arch, Index rows) {
    return {.batch = {0, 0, rows},
            .usual_rows = rows,
            .to = rows,
            .scale = 1 / static_cast<double>(rows * arch.targets())};
  }
  /// All of the next step's batch.
  static BatchSlice of_step(const Architecture& arch, const OptimizerConfig& optim,
                            const Steps& steps, const TrainClock& now) {
    const Batch batch = steps.batch(now);
    return {.batch = batch,
            .usual_rows = steps.batch_rows(),
            .to = batch.rows,
            .scale = 1 / static_cast<float>(batch.rows * arch.targets()),
            .is_step = true,
            .shuffled = steps.shuffles(),
            .seed = now.seed,
            .bucket = steps.bucket(),
            .dropout = optim.dropout,
            .dropout_key = steps.dropout_key(now),
            .terms = {optim.bptt, now.step < now.serial_until, steps.carries()}};
  }

  Batch batch{};
  Index usual_rows = 0;  ///< Of a batch that is not an epoch's last.
  Index from = 0;        ///< The slice's places in the batch.
  Index to = 0;
  double scale = 1;  ///< It multiplies the gradient.

  bool is_step = false;
  bool shuffled = false;
  std::uint64_t seed = 0;
  Index bucket = 0;
  float dropout = 0;
  std::uint32_t dropout_key = 0;
  Route::Terms terms{};

  void serialize(auto& archive) { archive.raw(*this); }
};

/// What a device finds for a slice, part by part, so that the parts can be added in their order.
struct PartialGradients {
  std::vector<double> losses{};    ///< The sum over each part's rows.
  std::vector<float> gradients{};  ///< Parts x weights.
  ChunkStats stats{};

  void serialize(auto& archive) {
    archive(losses, gradients);
    archive.raw(stats);
  }
};

}  // namespace shoal
