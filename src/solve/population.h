#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "plan/recipe.h"

namespace shoal {

/// Where a search begins.
struct SearchSpace {
  std::vector<float> start;
  /// Each weight's usual size, such as the deviation of its random start. 0 holds it as it is.
  std::vector<float> scales;
  bool start_is_trained = false;
  /// Whether one candidate's loss changes from one tell() to the next, as it does on changing rows.
  /// Whatever a method remembers is then asked about again.
  bool losses_drift = false;
};

/// A search that needs nothing but losses. What it asks depends only on its recipe, space and seed
/// and on what it was told, never on the threads.
class Population {
 public:
  virtual ~Population() = default;

  /// The weights of the candidates to score, end to end. They stay as they are until tell(). The
  /// first call's include the start.
  virtual std::span<const float> ask() = 0;

  /// Takes a loss for each candidate; one that is not finite ranks last. Returns whether that ended
  /// a generation, which only Nelder-Mead spreads over several calls.
  virtual bool tell(std::span<const double> losses) = 0;
};

/// For a recipe whose optimizer is_population().
std::unique_ptr<Population> make_population(const Recipe& recipe, const SearchSpace& space,
                                            std::uint64_t seed, ThreadPool& pool);

/// A particle swarm with no generations: a particle moves as soon as its own loss is known, towards
/// the bests known then. Any number of threads may call it, each for a particle of its own.
class AsyncSwarm {
 public:
  virtual ~AsyncSwarm() = default;

  /// Of one of Recipe::population particles. Particle 0 begins at the start.
  [[nodiscard]] virtual std::span<const float> weights(Index particle) const = 0;
  /// Takes the loss of those weights, and moves the particle.
  virtual void tell(Index particle, double loss) = 0;
};

std::unique_ptr<AsyncSwarm> make_async_swarm(const Recipe& recipe, const SearchSpace& space,
                                             std::uint64_t seed);

/// The population, where the user gives none, for a search of so many weights.
Index usual_population(Optimizer optimizer, Index weights);

}  // namespace shoal
