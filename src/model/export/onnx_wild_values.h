#pragma once

#include "model/export/onnx_vectors.h"

namespace shoal::onnx {

/// A vector with NaN at its wild_steps(). At least one of its values is known.
Tensor without_wild(const Tensor& values);

}  // namespace shoal::onnx
