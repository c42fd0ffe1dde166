#pragma once

#include "backend/gpu/nets/part_launcher.h"

namespace shoal {

/// Takes nets' training steps. A work-group takes many steps of a net whose batches are small and
/// that fits its memory. Any other net takes one step, whose rows are split into parts.
class StepLauncher {
 public:
  /// The largest batch that one work-group takes.
  static constexpr Index kMostRows = 256;

  StepLauncher(Stores& stores, const Architecture& arch, Runner& runner, PartLauncher& parts)
      : stores_(stores),
        arch_(arch),
        runner_(runner),
        parts_(parts),
        budget_(first_budget(stores, arch.training_work())) {}

  /// They all have the same dropout. `movable` is 0 for held weights.
  void take(std::span<StepRequest* const> requests, const float* movable);

 private:
  struct Orders;

  void take_on_chip(std::span<StepRequest* const> requests, const float* movable);
  void take_in_parts(std::span<StepRequest* const> requests, const float* movable);

  Stores& stores_;
  const Architecture& arch_;
  Runner& runner_;
  PartLauncher& parts_;
  LaunchBudget budget_;
};

}  // namespace shoal
