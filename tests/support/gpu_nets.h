#pragma once

#include <memory>

#include "backend/cpu/cpu_device.h"
#include "backend/gpu/nets/gpu_device.h"
#include "support/gpus.h"
#include "support/problem.h"

namespace shoal::test {

/// Holds a GPU's Device against the double reference, and against the CPU where rows are shuffled
/// or units dropped. Each architecture is a program to build, so tests share a few.
class EveryGpuDevice : public EveryGpu {
 protected:
  enum class Path { fused, layered };

  [[nodiscard]] GpuLimits limits(Path path) const;
  GpuDevice& device(const GpuLimits& limits);
  GpuDevice& device(Path path) { return device(limits(path)); }

  /// In outputs, loss and gradient.
  static testing::AssertionResult agrees(Device& device, const Problem& problem);
  /// After all of the steps of `optim`.
  testing::AssertionResult trains_as_the_cpu(Device& device, const Problem& problem,
                                             const OptimizerConfig& optim);

  static TrainState trained(Device& device, const Problem& problem, const OptimizerConfig& optim,
                            bool holds = true);

  FiberPool pool{2};
  CpuDevice cpu{pool};

 private:
  std::vector<std::unique_ptr<GpuDevice>> devices_;
};

}  // namespace shoal::test
