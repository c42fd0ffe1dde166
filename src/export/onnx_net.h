#pragma once

#include <span>

#include "export/onnx_ops.h"
#include "plan/plan.h"

namespace shoal::onnx {

/// One net's outputs, as rows x outputs in double, for `inputs` of rows x inputs in float. If the
/// plan reads steps, the rows are those of one series or sequence, and a sequence that is answered
/// as a whole has one row of outputs.
Tensor run_net(const Plan& plan, std::span<const float> weights, const Tensor& inputs);

}  // namespace shoal::onnx
