#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "gpu/gpu.h"

namespace shoal {

/// Every device of both drivers, CUDA's first. A driver that offers none has one entry, "cuda" or
/// "opencl", with the problem. The drivers are loaded at the first call.
std::vector<GpuInfo> list_gpus();

/// The device with that id, where "cuda" means "cuda:0". All who have one open share it.
std::shared_ptr<Gpu> open_gpu(std::string_view id);

}  // namespace shoal
