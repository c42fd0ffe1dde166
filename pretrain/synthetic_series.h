#pragma once

#include <span>
#include <vector>

#include "base/random.h"

namespace shoal {

/// Random numbers of the shapes that synthetic series need.
class Sampler : public RandomStream {
 public:
  explicit Sampler(std::uint64_t seed) : RandomStream(seed, Draw::synthetic) {}

  double between(double low, double high) { return low + (high - low) * uniform(); }
  /// Uniform in the logarithm.
  double scale_between(double low, double high);
  /// From `low` to `high`, both included.
  Index whole(Index low, Index high);
  bool chance(double share) { return uniform() < share; }
  double poisson(double mean);
};

/// A series of `steps` steps from a wide family: random walks and trends, noise, seasons, level
/// shifts, spikes, counts, closed phases, runs of zeros, rare orders and running totals. Its
/// history ends before the step `origin`, shortly before which it may change abruptly.
std::vector<double> synthetic_series(Sampler& sampler, Index steps, Index season, Index origin);

}  // namespace shoal
