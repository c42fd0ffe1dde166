#pragma once

#include <span>

#include "data/table/encoder.h"
#include "nn/architecture.h"

namespace shoal {

/// Turns an ensemble's outputs, as nets x outputs x rows, into rows x answers: values in the
/// target's own units, or class probabilities, averaged over the nets. A target that has no answer
/// gets NaN.
void write_answers(const Schema& schema, const Architecture& arch, const Scaling& scaling,
                   std::span<const float> outputs, std::span<double> answers);

}  // namespace shoal
