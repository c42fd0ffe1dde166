#include "io/encog/eg_network.h"

#include <algorithm>

namespace shoal {
namespace {

std::vector<double> default_parameters(EgActivation activation) {
  switch (activation) {
    case EgActivation::relu:
      return {0, 0};
    case EgActivation::elliott:
    case EgActivation::elliott_symmetric:
    case EgActivation::competitive:
      return {1};
    case EgActivation::step:
      return {0, 0, 1};
    case EgActivation::ramp:
      return {1, 0, 1, 0};
    default:
      return {};
  }
}

}  // namespace

std::vector<double> eg_parameters(EgActivation activation, std::span<const double> given) {
  std::vector<double> all = default_parameters(activation);
  std::copy_n(given.begin(), std::min(given.size(), all.size()), all.begin());
  return all;
}

bool EgNetwork::is_recurrent() const {
  return std::ranges::any_of(layers, [](const EgLayer& layer) { return layer.contexts() > 0; });
}

Index EgNetwork::start(Index layer) const {
  Index first = 0;
  while (++layer < std::ssize(layers)) first += layers[layer].feeds();
  return first;
}

EgRun EgNetwork::copied(Index layer) const {
  const Index count = layers[layer].fills.count;
  return {count > 0 ? start(layer + 1) : 0, count};
}

}  // namespace shoal
