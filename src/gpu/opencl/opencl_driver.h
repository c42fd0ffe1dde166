#pragma once

#include <memory>

#include "gpu/driver/driver.h"
#include "gpu/opencl/opencl_api.h"

namespace shoal {

std::unique_ptr<Driver> open_opencl(const OpenclDevice& device, const GpuInfo& info);

}  // namespace shoal
