#pragma once

#include <functional>
#include <utility>

#include "backend/forwarding_device.h"
#include "base/system.h"

namespace shoal {

/// Another device, with a hook that runs on the caller's thread after each evaluation and is told
/// how long that took. Tests and benchmarks time workers with it, or hold one back.
class WatchedDevice final : public ForwardingDevice {
 public:
  using Hook = std::function<void(double seconds)>;

  WatchedDevice(Device& inner, Hook hook) : ForwardingDevice(inner), hook_(std::move(hook)) {}

  std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                               RowRange rows, std::span<float> outputs) override {
    return watch([&] { return ForwardingDevice::evaluate(arch, weights, rows, outputs); });
  }
  std::unique_ptr<DevicePopulation> population(const Architecture& arch,
                                               const SearchSetup& setup) override {
    return std::make_unique<WatchedPopulation>(*this, ForwardingDevice::population(arch, setup));
  }

 private:
  class WatchedPopulation final : public DevicePopulation {
   public:
    WatchedPopulation(const WatchedDevice& device, std::unique_ptr<DevicePopulation> inner)
        : device_(device), inner_(std::move(inner)) {}

    Index ask() override { return inner_->ask(); }
    std::vector<double> score(Index first, Index count, const RowSource& rows) override {
      return device_.watch([&] { return inner_->score(first, count, rows); });
    }
    Snapshot candidate(Index number) override { return inner_->candidate(number); }
    bool tell(std::span<const double> losses) override { return inner_->tell(losses); }
    void adopt(std::span<const float> weights, double loss) override {
      inner_->adopt(weights, loss);
    }
    void serialize(Archive& archive) override { archive(*inner_); }

   private:
    const WatchedDevice& device_;
    std::unique_ptr<DevicePopulation> inner_;
  };

  std::vector<double> watch(const std::function<std::vector<double>()>& evaluation) const {
    const Stopwatch clock;
    std::vector<double> losses = evaluation();
    hook_(clock.seconds());
    return losses;
  }

  Hook hook_;
};

}  // namespace shoal
