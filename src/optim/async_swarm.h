#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "optim/restarts.h"

namespace shoal {

/// A particle swarm with no generations. A particle is free to move once its own loss is known, and
/// waits for nothing but a thread. Any number of threads may call it.
class AsyncSwarm {
  struct Run;

 public:
  /// A particle that is being scored.
  struct Trial {
    std::shared_ptr<Run> run;
    Index particle;
    std::span<const float> weights;
  };

  AsyncSwarm(const OptimizerConfig& optim, const SearchSpace& space, std::uint64_t seed);

  /// The particle that has been free longest; the first is at the start. No more trials may be open
  /// than the swarm has particles.
  ///
  /// Its step is worked out here, from the newest bests. Doing that in tell() would leave them a
  /// whole round old, which ends at a loss a tenth to a fifth higher.
  Trial ask();
  void tell(const Trial& trial, double loss);

  /// As Population's.
  void adopt(std::span<const float> weights, double loss);
  /// Only the bests are kept. The particles start anew.
  void serialize(Archive& archive);

 private:
  OptimizerConfig optim_;
  std::mutex mutex_;  ///< For the rest, and all of a run but its particles.
  Restarts restarts_;
  std::shared_ptr<Run> run_;  ///< Open trials may belong to earlier ones.
};

}  // namespace shoal
