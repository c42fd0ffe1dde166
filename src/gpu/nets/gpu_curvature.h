#pragma once

#include "gpu/nets/requests.h"
#include "gpu/nets/runner.h"

namespace shoal {

/// A row takes thousands of times more arithmetic here than bytes, so the rows are always streamed.
void find_curvature(const Stores& stores, const Plan& plan, const Bending& request);

}  // namespace shoal
