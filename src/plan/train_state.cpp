#include "plan/train_state.h"

#include <algorithm>

namespace shoal {

TrainState::TrainState(const Recipe& recipe, std::span<const float> start, std::uint64_t seed)
    : TrainClock{.seed = seed},
      weights(round_up(std::ssize(start), kVectorPad)),
      slots(slots_of(recipe.optimizer) * weights.size()) {
  std::ranges::copy(start, weights.begin());
  if (recipe.optimizer == Optimizer::rprop) std::fill_n(slots.begin(), weights.size(), recipe.rate);
}

}  // namespace shoal
