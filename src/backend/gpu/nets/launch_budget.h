#pragma once

#include <algorithm>

#include "base/index.h"

namespace shoal {

/// Learns how much work fits in a launch of the given length. A display that shares the card
/// resets it after some seconds, and a launch cannot be interrupted.
class LaunchBudget {
 public:
  LaunchBudget(double seconds, double first_guess) : seconds_(seconds), budget_(first_guess) {}

  /// How many items of so much work fit in one launch; at least one.
  [[nodiscard]] Index fits(Index work) const {
    return static_cast<Index>(std::clamp(budget_ / static_cast<double>(work), 1.0, 1e9));
  }

  /// A short launch is mostly overhead, so it can only raise the budget.
  void measured(Index work, double seconds) {
    const double implied = static_cast<double>(work) * seconds_ / std::max(seconds, 1e-6);
    if (seconds > seconds_ || implied > budget_) budget_ = implied;
  }

 private:
  double seconds_;
  double budget_;
};

}  // namespace shoal
