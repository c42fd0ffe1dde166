#include "model/members/blend/plain_inputs.h"

namespace shoal {

void to_plain_inputs(const LayerConfig& first, const Bins& bins, std::span<float> weights) {
  for (Index unit = 0; unit < first.outputs; ++unit) {
    double shift = 0;
    for (Index input = 0; input < first.inputs; ++input)
      shift +=
          double{weights[unit * first.inputs + input] *= bins.gains[input]} * bins.centers[input];
    weights[first.bias_offset() + unit] -= static_cast<float>(shift);
  }
}

std::vector<float> from_plain_inputs(const LayerConfig& first, const Bins& bins,
                                     std::span<const float> plain) {
  std::vector<float> weights(plain.begin(), plain.end());
  for (Index unit = 0; unit < first.outputs; ++unit) {
    double shift = 0;
    for (Index input = 0; input < first.inputs; ++input) {
      shift += double{plain[unit * first.inputs + input]} * bins.centers[input];
      weights[unit * first.inputs + input] /= bins.gains[input];
    }
    weights[first.bias_offset() + unit] += static_cast<float>(shift);
  }
  return weights;
}

}  // namespace shoal
