#pragma once

#include <span>
#include <string_view>

#include "shoal/options.h"
#include "shoal/report.h"

namespace shoal {

/// Times the code that train() runs on one of the workloads in docs/performance.md.
SHOAL_API Report bench(std::string_view workload, const Options& options = {});

[[nodiscard]] SHOAL_API std::span<const std::string_view> bench_workloads();

}  // namespace shoal
