#pragma once

#include <memory>

#include "backend/gpu/driver/driver.h"
#include "backend/gpu/opencl/opencl_api.h"

namespace shoal {

std::unique_ptr<Driver> open_opencl(const OpenclDevice& device, const GpuInfo& info);

}  // namespace shoal
