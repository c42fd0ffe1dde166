#include "train/method.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace shoal {

Recipe Method::recipe_for(Index rows) const {
  Recipe own = recipe;
  if (recipe.optimizer == Optimizer::rprop) {
    own.batch = 0;
    own.epochs = epochs.value_or(500);
    own.rate = rate.value_or(0.01F);
    return own;
  }
  const auto root = static_cast<std::uint64_t>(2 * std::sqrt(static_cast<double>(rows)));
  own.batch = batch.value_or(std::clamp<Index>(static_cast<Index>(std::bit_floor(root)), 32, 1024));
  own.rate = rate.value_or(recipe.optimizer == Optimizer::adam ? 0.005F : 0.02F);
  const Index steps = own.steps_per_epoch(rows);
  own.epochs = epochs.value_or(std::clamp<Index>(ceil_div(4000, steps), 20, 300));
  return own;
}

StopRule Method::stop_rule(const Recipe& own) const {
  return {patience.value_or(std::max<Index>(10, own.epochs / 3)), target_loss};
}

}  // namespace shoal
