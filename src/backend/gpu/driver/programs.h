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
std::string with_prelude(const std::string& source, bool is_card);

/// `source` has its prelude.
std::unique_ptr<DriverModule> load_or_build(Driver& driver, const KernelCache& cache,
                                            const std::string& source);

/// Program::launch(), where `place_of` looks up the addresses.
void launch_bound(DriverModule& module, std::string_view kernel, const Grid& grid,
                  std::span<const Argument> arguments,
                  const std::function<DevicePlace(const void*)>& place_of);

}  // namespace shoal
