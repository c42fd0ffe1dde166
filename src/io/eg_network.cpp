#include "io/eg_network.h"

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

}  // namespace shoal
