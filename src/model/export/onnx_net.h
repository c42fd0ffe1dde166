#pragma once

#include <span>

#include "model/export/onnx_ops.h"
#include "nn/architecture.h"

namespace shoal::onnx {

/// One net's outputs, as rows x outputs in double, for `inputs` of rows x inputs in float. If the
/// architecture reads steps, the rows are those of one series or sequence, and a sequence that is
/// answered as a whole has one row of outputs.
Tensor run_net(const Architecture& arch, std::span<const float> weights, const Tensor& inputs);

}  // namespace shoal::onnx
