#pragma once

#include <memory>

#include "backend/device.h"
#include "backend/gpu/nets/limits.h"
#include "base/fiber_pool.h"

namespace shoal {

class LaunchBatcher;

/// Runs nets on a GPU. Each call is for one net or swarm, but the calls of all the bodies that
/// `pool` has in flight share their launches.
class GpuDevice final : public Device {
 public:
  /// Of width(), for the largest cards.
  static constexpr Index kMostWidth = 2048;

  /// It starts to check the tensor cores and to build the kernels that every net needs. Whatever
  /// depends on those waits for them.
  GpuDevice(std::shared_ptr<Gpu> gpu, const GpuLimits& limits, FiberPool& pool);
  ~GpuDevice() override;

  [[nodiscard]] const GpuInfo& info() const;
  /// How many nets in flight keep it busy.
  [[nodiscard]] int width() const;
  [[nodiscard]] TensorCores tensor_cores() const;
  /// Why it does not use its tensor cores; empty if it does, or has none.
  [[nodiscard]] const std::string& warning() const;

  [[nodiscard]] std::string name() const override;
  std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                               RowRange rows, std::span<float> outputs) override;
  double gradient(const Architecture& arch, std::span<const float> weights, const RowSource& rows,
                  std::span<float> gradient) override;
  PartialGradients part_gradients(const Architecture& arch, std::span<const float> weights,
                                  const RowSource& rows, const BatchSlice& slice) override;
  void curvature(const Architecture& arch, std::span<const float> weights, const RowSource& rows,
                 std::span<double> matrix) override;
  std::unique_ptr<TrainSession> session(const Architecture& arch, const OptimizerConfig& optim,
                                        const RowSource& rows, TrainStart start) override;
  std::unique_ptr<DevicePopulation> population(const Architecture& arch,
                                               const SearchSetup& setup) override;
  [[nodiscard]] ChunkStats chunk_stats() const override;
  std::shared_ptr<const void> hold(const Architecture& arch, const RowSource& rows) override;

 private:
  std::unique_ptr<LaunchBatcher> batcher_;
};

}  // namespace shoal
