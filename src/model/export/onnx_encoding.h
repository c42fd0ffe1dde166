#pragma once

#include "model/export/onnx_inputs.h"
#include "model/export/portable.h"

namespace shoal::onnx {

/// What the model's nets take, as rows x inputs in float.
Tensor net_inputs(const Portable& model, const Encoded& table);

/// `x` within the bounds of each place of its last axis. NaN stays.
Tensor bounded(const Tensor& x, std::span<const Bounds> bounds);

}  // namespace shoal::onnx
