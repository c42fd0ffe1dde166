#pragma once

#include <cstddef>

#include "shoal/matrix/detail.h"

namespace shoal::detail {

/// Uninitialised, and aligned to a cache line. `data` is null if there is no memory left.
Allocation allocate_on_cpu(std::size_t bytes);

}  // namespace shoal::detail
