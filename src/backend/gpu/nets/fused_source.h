#pragma once

#include <optional>
#include <string>

#include "backend/precision.h"
#include "nn/architecture.h"

namespace shoal {

/// The kernels of kernels/fused.cl for one architecture, and for those with a few more or fewer
/// inputs. There are none for a net that needs more than `local_bytes` of local memory, or that has
/// other than plain dense layers. Tensor cores need more of it, so a net that fits only without
/// them gets the plain kernels. The program also has the kernels `beside`, which may use
/// kernels/numbers.cl and tensor_source().
std::optional<std::string> fused_source(const Architecture& arch, Index local_bytes,
                                        TensorCores tensor_cores = {},
                                        const std::string& beside = {});

}  // namespace shoal
