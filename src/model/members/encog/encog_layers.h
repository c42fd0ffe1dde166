#pragma once

#include <vector>

#include "data/table/column_values.h"
#include "io/encog/eg_network.h"
#include "nn/architecture.h"

// Between an Encog network and the layers and weights that devices run.

namespace shoal {

/// What `network` computes, with `head` for each output. Weights that Encog would not train, and
/// the biases that it lacks, are held.
///
/// A layer's inputs end with the context units of the layer before. If there are any, only an
/// EncogDevice can run the architecture.
Architecture encog_architecture(const EgNetwork& network, Head head = {});

/// That architecture's weights, for inputs that are scaled by `scales` or else are as they are.
std::vector<float> encog_weights(const EgNetwork& network, std::span<const Scale> scales = {});

/// Between no and yes: 0 for an output activation that is symmetric about 0, else a half.
float encog_threshold(const EgNetwork& network);

/// The other way: `network` with those of `weights` that `arch` does not hold, so that it takes as
/// they are the inputs that were scaled by `scales`. It is as after a reset.
EgNetwork with_weights(EgNetwork network, const Architecture& arch, std::span<const float> weights,
                       std::span<const Scale> scales);

}  // namespace shoal
