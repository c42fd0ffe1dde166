#pragma once

#include <optional>
#include <string>

#include "backend/precision.h"
#include "nn/architecture.h"

namespace shoal {

/// The source of a net's fused kernels. They are two programs, since each takes seconds to build
/// and most jobs need only the first.
struct FusedSource {
  /// `train` and `evaluate`.
  [[nodiscard]] std::string steps() const;
  /// `differentiate`.
  [[nodiscard]] std::string gradients() const;
  bool operator==(const FusedSource&) const = default;

  std::string shared;
};

/// For one architecture, and for those with a few more or fewer inputs. There is none for a net
/// that needs more than `local_bytes` of local memory, or that has other than plain dense layers.
/// Tensor cores need more of it, so a net that fits only without them gets the plain kernels. The
/// programs also have the kernels `beside`, which may use kernels/numbers.cl and tensor_source().
std::optional<FusedSource> fused_source(const Architecture& arch, Index local_bytes,
                                        TensorCores tensor_cores = {},
                                        const std::string& beside = {});

}  // namespace shoal
