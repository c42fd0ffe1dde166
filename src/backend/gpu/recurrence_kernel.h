#pragma once

#include <string>

#include "backend/gpu/gpu.h"
#include "nn/cell.h"

namespace shoal {

/// The form of kernels/recurrence.cl that suits a cell on a device. A card gets one that is fitted
/// to the cell, if a work-group has a thread for each unit. Anything else shares the general one,
/// since a compiler for a CPU takes long and gains little.
struct RecurrenceKernel {
  /// An iteration takes as long as one chunk, so many are still cheaper than a run in order.
  static constexpr Index kMostIterations = 32;

  RecurrenceKernel(const GpuInfo& info, const CellConfig& cell, bool back);

  std::string source;
  Index threads;          ///< In one work-group.
  Index slots;            ///< The chunks in one work-group.
  Index work_floats = 0;  ///< The global memory that each needs.
};

}  // namespace shoal
