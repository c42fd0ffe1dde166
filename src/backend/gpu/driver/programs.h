#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "backend/gpu/driver/driver.h"
#include "backend/gpu/driver/kernel_cache.h"

// What any Gpu over a Driver does to build a Program and launch its kernels.

namespace shoal {

/// The prelude and `source`, whose lines keep their numbers in a build log.
std::string with_prelude(const std::string& source, bool is_card, Index most_threads);

struct BuiltModule {
  std::unique_ptr<DriverModule> module;
  Index most_threads = 0;
};

/// From the cache or the compiler, with the largest work-groups that the device and the compiled
/// kernels allow.
BuiltModule build_module(Driver& driver, const KernelCache& cache, const GpuInfo& info,
                         const std::string& source);

/// Program::launch(), where `place_of` looks up the addresses.
void launch_bound(DriverModule& module, std::string_view kernel, const Grid& grid,
                  std::span<const Argument> arguments,
                  const std::function<DevicePlace(const void*)>& place_of);

}  // namespace shoal
