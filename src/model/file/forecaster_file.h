#pragma once

#include "io/safetensors.h"
#include "model/trained_model.h"

namespace shoal {

/// Declares and fills the tensors of a forecaster, as docs/reference/model-file.md describes them.
void write_forecaster(const TrainedModel& model, TensorFile& file);

/// `model` has its schema. Throws if the tensors do not suit it.
void read_forecaster(TensorFile& file, TrainedModel& model);

}  // namespace shoal
