#pragma once

#include "support/reference.h"

// The oracle's recurrent layers, one step after another. Arrays are steps x units.

namespace shoal::test {

Vector reference_cells(const LayerConfig& layer, const Vector& weights, const Vector& in);

/// From the gradient by those outputs, adds to that by the weights and returns that by `in`. It is
/// cut after every `bptt` steps, unless that is 0.
Vector reference_cells_back(const LayerConfig& layer, const Vector& weights, const Vector& in,
                            const Vector& delta, Vector& gradient, Index bptt = 0);

}  // namespace shoal::test
