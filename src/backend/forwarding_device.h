#pragma once

#include <utility>

#include "backend/device.h"

namespace shoal {

/// Passes every call on to another device.
class ForwardingDevice : public Device {
 public:
  explicit ForwardingDevice(Device& inner) : inner_(&inner) {}

  /// While no call is under way.
  void point_to(Device& inner) { inner_ = &inner; }

  [[nodiscard]] std::string name() const override { return inner_->name(); }
  std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                               RowRange rows, std::span<float> outputs) override {
    return inner_->evaluate(arch, weights, rows, outputs);
  }
  double gradient(const Architecture& arch, std::span<const float> weights, const RowSource& rows,
                  std::span<float> gradient) override {
    return inner_->gradient(arch, weights, rows, gradient);
  }
  PartialGradients part_gradients(const Architecture& arch, std::span<const float> weights,
                                  const RowSource& rows, const BatchSlice& slice) override {
    return inner_->part_gradients(arch, weights, rows, slice);
  }
  void curvature(const Architecture& arch, std::span<const float> weights, const RowSource& rows,
                 std::span<double> matrix) override {
    inner_->curvature(arch, weights, rows, matrix);
  }
  std::unique_ptr<TrainSession> session(const Architecture& arch, const OptimizerConfig& optim,
                                        const RowSource& rows, TrainStart start) override {
    return inner_->session(arch, optim, rows, std::move(start));
  }
  std::unique_ptr<DevicePopulation> population(const Architecture& arch,
                                               const SearchSetup& setup) override {
    return inner_->population(arch, setup);
  }
  [[nodiscard]] ChunkStats chunk_stats() const override { return inner_->chunk_stats(); }
  std::shared_ptr<const void> hold(const Architecture& arch, const RowSource& rows) override {
    return inner_->hold(arch, rows);
  }

 private:
  Device* inner_;
};

}  // namespace shoal
