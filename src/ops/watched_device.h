#pragma once

#include <functional>
#include <utility>

#include "base/system.h"
#include "ops/device.h"

namespace shoal {

/// Another device, with a hook that runs on the caller's thread after each evaluation and is told
/// how long that took. Tests and benchmarks time workers with it, or hold one back.
class WatchedDevice final : public Device {
 public:
  WatchedDevice(Device& inner, std::function<void(double seconds)> hook)
      : inner_(inner), hook_(std::move(hook)) {}

  [[nodiscard]] std::string name() const override { return inner_.name(); }
  std::vector<double> evaluate(const Plan& plan, std::span<const float> weights, RowRange rows,
                               std::span<float> outputs) override {
    const Stopwatch watch;
    std::vector<double> losses = inner_.evaluate(plan, weights, rows, outputs);
    hook_(watch.seconds());
    return losses;
  }
  double gradient(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                  std::span<float> gradient) override {
    return inner_.gradient(plan, weights, rows, gradient);
  }
  void curvature(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                 std::span<double> matrix) override {
    inner_.curvature(plan, weights, rows, matrix);
  }
  void advance(const Plan& plan, std::span<const Advance> nets) override {
    inner_.advance(plan, nets);
  }

 private:
  Device& inner_;
  std::function<void(double)> hook_;
};

}  // namespace shoal
