#pragma once

#include <vector>

#include "backend/gpu/cuda/nvrtc.h"
#include "backend/gpu/driver/driver.h"

namespace shoal {

/// The cards that NVIDIA's driver offers, in its order. Throws a DeviceError if there is none.
std::vector<FoundGpu> find_cuda_gpus();

/// Of one card, by the driver's handle. The first has no id, and nothing to open it with. The
/// second throws a DeviceError that says what to install.
FoundGpu describe_cuda_card(int device);
Nvrtc compiler_for_cuda_card(int device);

}  // namespace shoal
