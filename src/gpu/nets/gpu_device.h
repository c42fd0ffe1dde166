#pragma once

#include <memory>

#include "base/fiber_pool.h"
#include "gpu/nets/limits.h"
#include "ops/device.h"

namespace shoal {

class Server;

/// Runs nets on a GPU. Each call is for one net or swarm, but the calls of all the bodies that
/// `pool` has in flight share their launches.
class GpuDevice final : public Device {
 public:
  GpuDevice(std::shared_ptr<Gpu> gpu, const GpuLimits& limits, FiberPool& pool);
  ~GpuDevice() override;

  [[nodiscard]] const GpuInfo& info() const;
  /// How many nets in flight keep it busy.
  [[nodiscard]] int width() const;

  [[nodiscard]] std::string name() const override;
  std::vector<double> evaluate(const Plan& plan, std::span<const float> weights, RowRange rows,
                               std::span<float> outputs) override;
  double gradient(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                  std::span<float> gradient) override;
  Slopes slopes(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                const BatchSlice& slice) override;
  void curvature(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                 std::span<double> matrix) override;
  std::unique_ptr<Learner> learner(const Plan& plan, const Recipe& recipe, const RowSource& rows,
                                   TrainState state) override;
  std::unique_ptr<Flock> flock(const Plan& plan, const SearchSetup& setup) override;
  [[nodiscard]] Sweeps sweeps() const override;
  std::shared_ptr<const void> hold(const Plan& plan, const RowSource& rows) override;

 private:
  std::unique_ptr<Server> server_;
};

}  // namespace shoal
