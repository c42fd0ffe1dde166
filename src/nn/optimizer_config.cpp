#include "nn/optimizer_config.h"

#include <cmath>
#include <numbers>

namespace shoal {

double OptimizerConfig::rate_at(Index step, Index steps) const {
  if (schedule == Schedule::constant) return rate;
  const auto now = static_cast<double>(step);
  const auto rise = static_cast<double>(rising_steps(steps));
  if (now < rise) return rate * (now + 1) / rise;
  const double done = (now - rise) / (static_cast<double>(steps) - rise);
  return rate *
         (schedule == Schedule::linear ? 1 - done : (1 + std::cos(std::numbers::pi * done)) / 2);
}

}  // namespace shoal
