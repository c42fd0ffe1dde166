#pragma once

#include <algorithm>

#include "backend/gpu/gpu.h"
#include "backend/precision.h"

namespace shoal {

/// How much of a GPU a job takes. Only `local_bytes` and `tensor_cores` show in any result.
struct GpuLimits {
  /// The shares leave room for a buffer that grows to lie beside its old self.
  explicit GpuLimits(const GpuInfo& info, Precision precision = Precision::exact)
      : held_rows(floats(info, 0.3)),
        states(floats(info, 0.25)),
        scratch(std::min(floats(info, 0.04), Index{1} << 28)),
        streamed_rows(std::min(scratch, Index{1} << 23)),
        // A CPU claims its whole cache.
        local_bytes(std::min<Index>(info.local_memory, 227 << 10)),
        tensor_cores(info.has_tensor_cores ? TensorCores(precision) : std::nullopt) {}

  // In floats:
  Index held_rows;
  Index states;
  Index scratch;        ///< For the parts of one launch,
  Index streamed_rows;  ///< and their rows.

  Index local_bytes;
  TensorCores tensor_cores;
  double launch_seconds = 0.05;
  Index chunk_rounds = 31;  ///< Of corrections in one pass, with launches of their own.

 private:
  static Index floats(const GpuInfo& info, double share) {
    return std::min(static_cast<Index>(share * static_cast<double>(info.memory)),
                    info.largest_block) /
           4;
  }
};

}  // namespace shoal
