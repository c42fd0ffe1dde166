#pragma once

#include <vector>

#include "backend/gpu/driver/driver.h"

namespace shoal {

/// The devices of every OpenCL platform, cards first. Throws a DeviceError if there is none.
std::vector<FoundGpu> find_opencl_gpus();

}  // namespace shoal
