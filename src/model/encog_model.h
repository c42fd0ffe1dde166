#pragma once

#include <string>
#include <vector>

#include "io/eg_network.h"
#include "model/fleet.h"

// Encog networks as models. encog_export.h goes the other way.

namespace shoal {

/// What `network` computes, with `head` for each output. Weights that Encog would not train, and
/// the biases that it lacks, are held.
Plan encog_plan(const EgNetwork& network, Head head = {});

/// Between no and yes: 0 for an output activation that is symmetric about 0, else a half.
float encog_threshold(const EgNetwork& network);

/// A positional model that remembers all of `network`.
Fleet fleet_from_encog(EgNetwork network);

/// The fleet's one entry, with its net made anew for these rows.
///
/// Encog works in double, and float32 would lose an input whose spread is small beside its size. So
/// such an input is centred, and the first biases make up for that in double. For `training`, that
/// is done only if those biases are free to move.
Entry encog_entry_for(const Fleet& fleet, const Encoder& encoder, Index rows, bool training,
                      ThreadPool& pool);

/// Warnings about a network that Encog will not always run as its file says.
std::vector<std::string> encog_doubts(const Fleet& fleet);

}  // namespace shoal
