#pragma once

#include <utility>

#include "ops/device.h"

namespace shoal {

/// Passes every call on to another device.
class ForwardingDevice : public Device {
 public:
  explicit ForwardingDevice(Device& inner) : inner_(&inner) {}

  /// While no call is under way.
  void point_to(Device& inner) { inner_ = &inner; }

  [[nodiscard]] std::string name() const override { return inner_->name(); }
  std::vector<double> evaluate(const Plan& plan, std::span<const float> weights, RowRange rows,
                               std::span<float> outputs) override {
    return inner_->evaluate(plan, weights, rows, outputs);
  }
  double gradient(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                  std::span<float> gradient) override {
    return inner_->gradient(plan, weights, rows, gradient);
  }
  Slopes slopes(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                const BatchSlice& slice) override {
    return inner_->slopes(plan, weights, rows, slice);
  }
  void curvature(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                 std::span<double> matrix) override {
    inner_->curvature(plan, weights, rows, matrix);
  }
  std::unique_ptr<Learner> learner(const Plan& plan, const Recipe& recipe, const RowSource& rows,
                                   TrainState state) override {
    return inner_->learner(plan, recipe, rows, std::move(state));
  }
  std::unique_ptr<Flock> flock(const Plan& plan, const SearchSetup& setup) override {
    return inner_->flock(plan, setup);
  }
  [[nodiscard]] Sweeps sweeps() const override { return inner_->sweeps(); }
  std::shared_ptr<const void> hold(const Plan& plan, const RowSource& rows) override {
    return inner_->hold(plan, rows);
  }

 private:
  Device* inner_;
};

}  // namespace shoal
