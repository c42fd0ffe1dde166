#pragma once

#include <cstddef>

#include "backend/matrix/backend.h"

namespace shoal::detail {

/// Uninitialised, and aligned to a cache line. `data` is null if there is no memory left.
Backend::Allocation allocate_on_cpu(std::size_t bytes);

}  // namespace shoal::detail
