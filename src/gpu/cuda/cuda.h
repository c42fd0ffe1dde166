#pragma once

#include <vector>

#include "gpu/driver/driver.h"

namespace shoal {

/// The cards that NVIDIA's driver offers, in its order. Throws a DeviceError if there is none.
std::vector<FoundGpu> find_cuda_gpus();

}  // namespace shoal
