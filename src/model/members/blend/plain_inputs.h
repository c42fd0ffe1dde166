#pragma once

#include <span>
#include <vector>

#include "nn/layer_config.h"
#include "nn/ops/bins.h"

namespace shoal {

/// Turns a net on the inputs of `bins` into one on the same inputs with no centers or gains.
void to_plain_inputs(const LayerConfig& first, const Bins& bins, std::span<float> weights);

/// The way back.
std::vector<float> from_plain_inputs(const LayerConfig& first, const Bins& bins,
                                     std::span<const float> plain);

}  // namespace shoal
