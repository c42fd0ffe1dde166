#pragma once

#include "model/trained_model.h"

namespace shoal {

/// Reads a model file of format 1, whose tensors held their fields by position. The model gives the
/// same predictions. The rows that such a forecaster kept for its plots are dropped.
TrainedModel migrate_format1(TensorFile& file);

}  // namespace shoal
