#pragma once

#include "model/export/onnx_effects.h"
#include "model/forecast/mixing.h"

namespace shoal::onnx {

/// MixingSeries::forecast() for the steps ahead, as horizon x the parts of a mixture::Answer.
Tensor mixing_answers(const Schema& schema, const Mixing& mixing, const SeriesNodes& series,
                      const EffectNodes& effects);

}  // namespace shoal::onnx
