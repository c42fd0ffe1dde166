#include "backend/device_population.h"

#include "backend/device.h"

namespace shoal {
namespace {

class HostPopulation final : public DevicePopulation {
 public:
  HostPopulation(Device& device, const Architecture& arch, const SearchSetup& setup)
      : device_(device),
        arch_(arch),
        population_(make_population(setup.optim, setup.space, setup.seed, setup.pool)) {}

  Index ask() override {
    asked_ = population_->ask();
    return std::ssize(asked_) / arch_.weights();
  }
  std::vector<double> score(Index first, Index count, const RowSource& rows) override {
    return device_.evaluate(arch_, some(first, count), rows, {});
  }
  Snapshot candidate(Index number) override {
    return host_weights(device_, arch_, some(number, 1));
  }
  bool tell(std::span<const double> losses) override { return population_->tell(losses); }
  void adopt(std::span<const float> weights, double loss) override {
    population_->adopt(weights, loss);
  }
  void serialize(Archive& archive) override { archive(*population_); }

 private:
  [[nodiscard]] std::span<const float> some(Index first, Index count) const {
    return asked_.subspan(first * arch_.weights(), count * arch_.weights());
  }

  Device& device_;
  const Architecture& arch_;
  std::unique_ptr<Population> population_;
  std::span<const float> asked_;
};

}  // namespace

std::unique_ptr<DevicePopulation> host_population(Device& device, const Architecture& arch,
                                                  const SearchSetup& setup) {
  return std::make_unique<HostPopulation>(device, arch, setup);
}

}  // namespace shoal
