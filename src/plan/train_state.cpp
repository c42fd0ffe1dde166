#include "plan/train_state.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/random.h"

namespace shoal {
namespace {

double live_count(const std::vector<bool>& live) {
  return static_cast<double>(std::max<Index>(1, std::ranges::count(live, true)));
}

/// Calls visit(place, bound of its random start) for each of the layers' weights that has one.
template <class Visit>
void for_each_bound(const Plan& plan, const std::vector<bool>& live, const Visit& visit) {
  for (const LayerPlan& layer : plan.layers) {
    const bool first = layer.offset == 0;
    const double bound =
        1 / std::sqrt(first ? live_count(live) : static_cast<double>(layer.inputs));
    // Rectifiers learn best from small weights. Saturating units, and deep nets, need their
    // input's variance kept.
    const bool saturates =
        layer.activation == Activation::tanh || layer.activation == Activation::sigmoid;
    const double weight_bound =
        saturates || plan.layers.size() > 4 ? std::numbers::sqrt3 * bound : bound;
    Index place = layer.offset;
    for (Index output = 0; output < layer.outputs; ++output) {
      for (Index input = 0; input < layer.inputs; ++input, ++place) {
        if (!first || live[input]) visit(place, weight_bound);
      }
    }
    while (place < layer.end()) visit(place++, bound);
  }
}

}  // namespace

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
  for_each_bound(plan, live, [&](Index weight, double bound) {
    weights[weight] = static_cast<float>(bound * (2 * random.uniform() - 1));
  });
  return weights;
}

std::vector<float> weight_scales(const Plan& plan, const std::vector<bool>& live) {
  std::vector<float> scales(plan.weights());
  for_each_bound(plan, live, [&](Index weight, double bound) {
    scales[weight] = static_cast<float>(bound / std::numbers::sqrt3);
  });
  // The skip starts at zero, and then grows as an output layer on the inputs would.
  const double skip_scale = 1 / std::sqrt(3 * live_count(live));
  for (Index i = 0; i < plan.weights() - plan.skip_offset(); ++i)
    scales[plan.skip_offset() + i] = live[i % plan.inputs()] ? static_cast<float>(skip_scale) : 0;
  for (const Index weight : plan.held) scales[weight] = 0;
  return scales;
}

}  // namespace shoal
