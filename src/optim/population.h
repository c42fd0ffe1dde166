#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/archive.h"
#include "base/thread_pool.h"
#include "nn/optimizer_config.h"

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
  float breadth = 1;  ///< It multiplies the first sigma.
};

/// All that a search starts from.
struct SearchSetup {
  const OptimizerConfig& optim;
  const SearchSpace& space;
  std::uint64_t seed;
  ThreadPool& pool;
};

/// A search that needs nothing but losses. What it asks depends only on its config, space and seed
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

  /// Between generations, takes in a candidate from elsewhere that is better than all of its own.
  virtual void adopt(std::span<const float> weights, double loss) = 0;
  /// All that has changed since it was made. After reading, ask() gives what it last gave, or would
  /// have.
  virtual void serialize(Archive& archive) = 0;
};

/// For an optimizer that is_population(). Unless losses drift, a search that has
/// stalled begins again, so it is for the caller to keep the best candidate.
std::unique_ptr<Population> make_population(const OptimizerConfig& optim, const SearchSpace& space,
                                            std::uint64_t seed, ThreadPool& pool);

}  // namespace shoal
