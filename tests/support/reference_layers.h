#pragma once

#include "support/reference.h"

// The oracle's layers, up to their activations, for one row. Dropout drops nothing.

namespace shoal::test {

Vector reference_sums(const LayerConfig& layer, const Vector& weights, const Vector& in);

/// From the gradient by those sums, adds to that by the weights and returns that by `in`.
Vector reference_carry_back(const LayerConfig& layer, const Vector& weights, const Vector& in,
                            const Vector& delta, Vector& gradient);

}  // namespace shoal::test
