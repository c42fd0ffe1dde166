#pragma once

#include <span>

#include "data/table/column_values.h"
#include "io/encog/eg_network.h"

namespace shoal {

/// Encog's softmax does not subtract the largest logit: it ties all above 46, and fails if all are
/// far below zero. This changes `network`, whose layers all have biases and whose inputs are
/// usually of those scales, so that Encog's softmax of it is the true one.
///
/// It centres the logits. Where two of them could still be large, it adds ReLU layers that subtract
/// the largest.
void suit_encogs_softmax(EgNetwork& network, std::span<const Scale> inputs);

}  // namespace shoal
