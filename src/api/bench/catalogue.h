#pragma once

#include <span>
#include <string_view>

#include "api/bench/workload.h"

namespace shoal {

std::span<const std::string_view> workload_names();

/// Throws a UsageError if `name` is none of those.
Measurement measure_workload(std::string_view name, Engine& engine);

}  // namespace shoal
