#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>

#include "base/aligned.h"
#include "nn/architecture.h"
#include "nn/optimizer_config.h"

namespace shoal {

/// How far a net's training has come. Shuffling, dropout and the schedule are functions of it.
struct TrainClock {
  std::uint64_t seed = 0;
  Index step = 0;
  double beta1_power = 1;
  double beta2_power = 1;
  double step_loss = std::numeric_limits<double>::infinity();  ///< Of the latest batch.
  /// The latest epoch's batches so far, each weighted by its share of rows.
  double epoch_loss = 0;
  Index serial_until = 0;  ///< Before this step, long sequences are not run in chunks.

  void serialize(auto& archive) {
    archive(seed, step, beta1_power, beta2_power, step_loss, epoch_loss, serial_until);
  }
};

/// All that a net in flight needs to take its next step, as plain data, so that a copy continues
/// exactly as the original would.
struct TrainState : TrainClock {
  TrainState(const OptimizerConfig& optim, std::span<const float> start, std::uint64_t seed)
      : TrainClock{.seed = seed},
        weights(round_up(std::ssize(start), kVectorPad)),
        slots(slots_of(optim.optimizer) * weights.size()) {
    std::ranges::copy(start, weights.begin());
    if (optim.optimizer == Optimizer::rprop) std::fill_n(slots.begin(), weights.size(), optim.rate);
  }

  Floats weights;  ///< Padded with zeros.
  Floats slots;    ///< The optimizer's arrays, each as long as `weights`.
  Floats
      carry{};  ///< Between the batches of a series: Architecture::carried() floats, and padding.

  void serialize(auto& archive) { archive(static_cast<TrainClock&>(*this), weights, slots, carry); }
};

}  // namespace shoal
