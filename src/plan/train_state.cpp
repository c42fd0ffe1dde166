#include "plan/train_state.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"

namespace shoal {

TrainState::TrainState(const Recipe& recipe, std::span<const float> start, std::uint64_t seed)
    : seed(seed),
      weights(round_up(std::ssize(start), kVectorPad)),
      slots(slots_of(recipe.optimizer) * weights.size()) {
  std::ranges::copy(start, weights.begin());
  if (recipe.optimizer == Optimizer::rprop) std::fill_n(slots.begin(), weights.size(), recipe.rate);
}

std::vector<float> initial_weights(const Plan& plan, std::uint64_t seed,
                                   const std::vector<bool>& live) {
  std::vector<float> weights(plan.weights());
  RandomStream random(seed, Draw::weights);
  for (const LayerPlan& layer : plan.layers) {
    const bool first = layer.offset == 0;
    const Index fan_in = first ? std::max<Index>(1, std::ranges::count(live, true)) : layer.inputs;
    const double bound = 1 / std::sqrt(static_cast<double>(fan_in));
    // Rectifiers learn best from small weights. Saturating units, and deep nets, need their
    // input's variance kept.
    const bool saturates =
        layer.activation == Activation::tanh || layer.activation == Activation::sigmoid;
    const double weight_bound =
        saturates || plan.layers.size() > 4 ? std::sqrt(3.0) * bound : bound;
    const auto draw = [&](double limit) {
      return static_cast<float>(limit * (2 * random.uniform() - 1));
    };
    float* next = weights.data() + layer.offset;
    for (Index output = 0; output < layer.outputs; ++output) {
      for (Index input = 0; input < layer.inputs; ++input) {
        *next++ = first && !live[input] ? 0 : draw(weight_bound);
      }
    }
    std::generate_n(next, layer.outputs, [&] { return draw(bound); });
  }
  return weights;
}

}  // namespace shoal
