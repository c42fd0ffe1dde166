#pragma once

#include "backend/gpu/nets/requests.h"
#include "backend/gpu/nets/runner.h"

namespace shoal {

/// A row takes thousands of times more arithmetic here than bytes, so the rows are always streamed.
void gpu_curvature(const Stores& stores, const Architecture& arch, const CurvatureRequest& request);

}  // namespace shoal
