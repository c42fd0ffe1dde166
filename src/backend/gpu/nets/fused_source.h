#pragma once

#include <optional>
#include <string>

#include "nn/architecture.h"

namespace shoal {

/// The kernels of kernels/fused.cl for one architecture. There are none for a net that needs more
/// than `local_bytes` of local memory, or that has other than plain dense layers.
std::optional<std::string> fused_source(const Architecture& arch, Index local_bytes);

}  // namespace shoal
