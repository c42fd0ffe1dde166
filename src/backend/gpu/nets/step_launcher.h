#pragma once

#include "backend/gpu/nets/part_launcher.h"

namespace shoal {

/// Takes nets' training steps. A work-group takes many steps of a net whose batches are small and
/// that fits its memory. Any other net's rows are split into parts, and its steps are queued one
/// after another, with one wait for all that fit in the time of a launch.
class StepLauncher {
 public:
  /// The largest batch that one work-group takes.
  static constexpr Index kMostRows = 256;

  StepLauncher(Stores& stores, const Architecture& arch, Runner& runner, PartLauncher& parts)
      : stores_(stores),
        arch_(arch),
        runner_(runner),
        parts_(parts),
        budget_(first_budget(stores, arch.training_work())),
        turn_budget_(stores.limits.launch_seconds, 1),
        row_budget_(stores.limits.launch_seconds, 1) {}

  /// They all have the same dropout. `movable` is 0 for held weights.
  void take(std::span<StepRequest* const> requests, const float* movable);

 private:
  struct Orders;

  void take_on_chip(std::span<StepRequest* const> requests, const float* movable);
  void take_in_parts(std::span<StepRequest* const> requests, const float* movable);
  /// Queues step `turn` of each net that has so many. `batches` are those of the step before.
  void queue_turn(int turn, Orders& orders, std::span<GradientRequest> batches,
                  const float* movable);

  Stores& stores_;
  const Architecture& arch_;
  Runner& runner_;
  PartLauncher& parts_;
  LaunchBudget budget_;
  // For steps in parts. One of a few rows takes the time of its launches, and one of many that of
  // its rows.
  LaunchBudget turn_budget_;
  LaunchBudget row_budget_;
};

}  // namespace shoal
