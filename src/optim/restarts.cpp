#include "optim/restarts.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/random.h"

namespace shoal {

bool Restarts::is_due(double least) {
  constexpr Index kLeastWait = 100;
  constexpr double kLeastGain = 1e-3;
  ++run_.age;
  if (std::isfinite(least)) {
    if (run_.first == kInvalidLoss) run_.first = least;
    // Either measure alone would miss the gains of a loss with a large offset, or a poor start.
    const double scale = std::min(std::abs(least), std::abs(run_.first - least));
    if (least < run_.gained_to - kLeastGain * scale) {
      run_.gained_to = least;
      run_.gained_at = run_.age;
    }
  }
  if (run_.age - run_.gained_at < std::max(kLeastWait, run_.gained_at)) return false;

  // Small weights make a net nearly linear, which some problems never lead out of.
  constexpr std::array kBreadths{1.0F, 3.0F, 9.0F};
  space_.breadth = kBreadths[++count_ % kBreadths.size()];
  space_.start_is_trained = false;
  seed_ = derive_seed(seed_, "restart");
  run_ = {};
  return true;
}

}  // namespace shoal
