#pragma once

#include "model/export/onnx_graph.h"
#include "model/export/portable.h"

namespace shoal::onnx {

/// Fills `graph` with what predict does, from raw columns to answers.
void add_predictor(Graph& graph, const Portable& model);

}  // namespace shoal::onnx
