#pragma once

#include <string>
#include <vector>

#include "io/encog/eg_network.h"
#include "model/trained_model.h"

// Encog networks as models. encog_export.h goes the other way.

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

/// A positional model that remembers all of `network`.
TrainedModel model_from_encog(EgNetwork network);

/// The fleet's one entry, with its net made anew from the network. For `training`, that is under
/// scales that suit these rows, which the first layer makes up for.
Entry encog_entry_for(const TrainedModel& model, const Encoder& encoder, bool training);

/// Throws for a network with context units if a GPU was asked for.
void check_encog_device(const TrainedModel& model, bool on_gpu);

/// Warnings about a network that Encog will not always run as its file says.
std::vector<std::string> encog_doubts(const TrainedModel& model);

}  // namespace shoal
