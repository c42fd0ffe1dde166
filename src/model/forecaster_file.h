#pragma once

#include "io/safetensors.h"
#include "model/fleet.h"

namespace shoal {

/// Declares and fills the tensors of a forecaster, as docs/model-file.md describes them.
void write_forecaster(const Fleet& fleet, TensorFile& file);

/// `fleet` has its schema. Throws if the tensors do not suit it.
void read_forecaster(TensorFile& file, Fleet& fleet);

}  // namespace shoal
