#include "nn/train_state.h"

#include <algorithm>

namespace shoal {

TrainState::TrainState(const OptimizerConfig& optim, std::span<const float> start,
                       std::uint64_t seed)
    : TrainClock{.seed = seed},
      weights(round_up(std::ssize(start), kVectorPad)),
      slots(slots_of(optim.optimizer) * weights.size()) {
  std::ranges::copy(start, weights.begin());
  if (optim.optimizer == Optimizer::rprop) std::fill_n(slots.begin(), weights.size(), optim.rate);
}

}  // namespace shoal
