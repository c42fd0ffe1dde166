#pragma once

#include <algorithm>
#include <span>

#include "backend/device.h"
#include "data/table/encoder.h"
#include "io/encog/eg_network.h"

// Encog works in double and scales nothing. In float32, an input whose spread is small beside its
// size would be lost.

namespace shoal {

/// It stays finite, unless `value` is NaN.
inline float nearest_float(double value) {
  constexpr double kFarthest = 1e38;
  return static_cast<float>(std::clamp(value, -kFarthest, kFarthest));
}

/// Scales under which a network can train in float32: an input that is far from zero is centred, if
/// `centres`, and a wide one is divided by a power of two.
std::vector<Scale> encog_training_scales(const Encoder& encoder, Index inputs, bool centres);

/// As Device::evaluate, for `weights` that are those of `network` and inputs as they are. If some
/// input is large, the first layer's sums are taken in double.
void evaluate_encog(Device& device, const EgNetwork& network, const Architecture& arch,
                    std::span<const float> weights, const Encoder& encoder,
                    std::span<const Index> rows, std::span<float> outputs);

}  // namespace shoal
