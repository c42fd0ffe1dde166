#pragma once

#include <memory>

#include "backend/matrix/backend.h"

namespace shoal::detail {

/// The sizes from which work gets a program of its own. Below them a launch takes longer than the
/// work, and a build, which takes a second or so, would never be repaid.
struct GpuThresholds {
  Index printed_elements = 1 << 18;  ///< In an element-wise pass.
  Index wide_tiles_per_unit = 1;     ///< In a product, for each multiprocessor.
  /// Multiply-adds beyond which a product is cut into launches.
  Index launch_work = Index{1} << 35;
};

/// Throws a DeviceError if the device lacks that type.
std::unique_ptr<Backend> make_gpu_backend(const std::shared_ptr<Gpu>& gpu, Element element,
                                          const GpuThresholds& thresholds = {});

}  // namespace shoal::detail
