#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "base/aligned.h"
#include "plan/plan.h"
#include "plan/recipe.h"

namespace shoal {

/// Floats in the widest vector of any device. Arrays that operations work on are padded to it.
constexpr Index kVectorPad = 16;

/// How far a net's training has come. Shuffling, dropout and the schedule are functions of it.
struct TrainClock {
  std::uint64_t seed = 0;
  Index step = 0;
  double beta1_power = 1;
  double beta2_power = 1;
  double step_loss = std::numeric_limits<double>::infinity();  ///< Of the latest batch.
  /// The latest epoch's batches so far, each weighted by its share of rows.
  double epoch_loss = 0;
};

/// All that a net in flight needs to take its next step, as plain data, so that a copy continues
/// exactly as the original would.
struct TrainState : TrainClock {
  TrainState(const Recipe& recipe, std::span<const float> start, std::uint64_t seed);

  Floats weights;  ///< Padded with zeros.
  Floats slots;    ///< The optimizer's arrays, each as long as `weights`.
};

/// Random starting weights, uniform with the variance that suits each layer's activation.
///
/// An input with `live` false is zero on all of the net's rows, such as a category that only other
/// ids have. Training cannot move its weights, so they start at zero and add no noise later.
std::vector<float> initial_weights(const Plan& plan, std::uint64_t seed,
                                   const std::vector<bool>& live);

/// The deviation of each of those weights; 0 for one that is held, or whose input is not live.
std::vector<float> weight_scales(const Plan& plan, const std::vector<bool>& live);

}  // namespace shoal
