#pragma once

#include "model/export/manifest.h"
#include "model/export/onnx_graph.h"
#include "model/trained_model.h"

namespace shoal::onnx {

/// The steps of history that a series' graph needs; 0 if some target can have no graph.
Index steps_needed(const TrainedModel& model, const GroupModel& group);

/// Fills `graph` with the forecast from the end of one series, and returns what it takes.
/// Throws for nets that run through the whole series.
Manifest add_forecaster(Graph& graph, const TrainedModel& model, const GroupModel& group);

}  // namespace shoal::onnx
