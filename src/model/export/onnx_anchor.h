#pragma once

#include "data/series/anchor.h"
#include "model/export/onnx_vectors.h"

namespace shoal::onnx {

/// write_anchors() for the last `known` of a vector of `lags` values, as a vector of the horizon.
Tensor anchors_of(Anchor anchor, const Tensor& window, const Tensor& known, Index lags,
                  Index season, Index horizon);

}  // namespace shoal::onnx
