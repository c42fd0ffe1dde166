#pragma once

#include "backend/gpu/nets/launch_budget.h"
#include "backend/gpu/nets/requests.h"
#include "backend/gpu/nets/runner.h"

namespace shoal {

/// Trains the nets that share a fused program, each in one work-group. It queues as many rounds of
/// kernels/epochs.cl as fit in the time of a launch, and waits once.
class EpochLauncher {
 public:
  /// The largest batch that one work-group takes.
  static constexpr Index kMostRows = 1024;
  /// The most rows that the card scores by itself. Beside more, the host's part does not show.
  static constexpr Index kMostScoredRows = Index{1} << 16;

  /// `arch` is one of those nets.
  EpochLauncher(Stores& stores, const Program& program, const Architecture& arch);

  /// They all have the same dropout. `movable` is 0 for held weights.
  void take(std::span<TrainRequest* const> requests, const float* movable);

 private:
  struct Orders;

  /// Adds a net, with up to so many steps in a round.
  void add(TrainRequest& request, Index round_steps, Orders& orders);
  void launch(Orders& orders, Index rounds, const float* movable);

  Stores& stores_;
  const Program& program_;
  LaunchBudget budget_;  ///< In rows.
  Scratch<order::Training> trainings_{*stores_.gpu};
};

}  // namespace shoal
