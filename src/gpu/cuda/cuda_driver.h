#pragma once

#include <memory>
#include <string>

#include "gpu/cuda/nvrtc.h"
#include "gpu/driver/driver.h"

namespace shoal {

/// Works in the device's primary context, which it shares with the host program, on a stream of
/// its own.
std::unique_ptr<Driver> open_cuda(int device, const GpuInfo& info, const Nvrtc& nvrtc);

}  // namespace shoal
