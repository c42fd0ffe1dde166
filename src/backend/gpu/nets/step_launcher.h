#pragma once

#include "backend/gpu/nets/part_launcher.h"

namespace shoal {

/// Takes the training steps of nets that no work-group can train alone. A batch's rows are split
/// into parts, and the steps are queued one after another, with one wait for all that fit in the
/// time of a launch.
class StepLauncher {
 public:
  StepLauncher(Stores& stores, const Architecture& arch, PartLauncher& parts)
      : stores_(stores),
        arch_(arch),
        parts_(parts),
        turn_budget_(stores.limits.launch_seconds, 1),
        row_budget_(stores.limits.launch_seconds, 1) {}

  /// They all have the same dropout. `movable` is 0 for held weights.
  void take(std::span<StepRequest* const> requests, const float* movable);

 private:
  struct Orders;

  /// Queues step `turn` of each net that has so many. `batches` are those of the step before.
  void queue_turn(int turn, Orders& orders, std::span<GradientRequest> batches,
                  const float* movable);

  Stores& stores_;
  const Architecture& arch_;
  PartLauncher& parts_;
  // A step of a few rows takes the time of its launches, and one of many that of
  // its rows.
  LaunchBudget turn_budget_;
  LaunchBudget row_budget_;
};

}  // namespace shoal
