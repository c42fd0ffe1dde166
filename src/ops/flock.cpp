#include "ops/flock.h"

#include "ops/device.h"

namespace shoal {
namespace {

class HostFlock final : public Flock {
 public:
  HostFlock(Device& device, const Plan& plan, const SearchSetup& setup)
      : device_(device),
        plan_(plan),
        population_(make_population(setup.recipe, setup.space, setup.seed, setup.pool)) {}

  Index ask() override {
    asked_ = population_->ask();
    return std::ssize(asked_) / plan_.weights();
  }
  std::vector<double> score(Index first, Index count, const RowSource& rows) override {
    return device_.evaluate(plan_, some(first, count), rows, {});
  }
  Snapshot candidate(Index number) override {
    return host_weights(device_, plan_, some(number, 1));
  }
  bool tell(std::span<const double> losses) override { return population_->tell(losses); }
  void adopt(std::span<const float> weights, double loss) override {
    population_->adopt(weights, loss);
  }
  void exchange(Archive& archive) override { archive(*population_); }

 private:
  [[nodiscard]] std::span<const float> some(Index first, Index count) const {
    return asked_.subspan(first * plan_.weights(), count * plan_.weights());
  }

  Device& device_;
  const Plan& plan_;
  std::unique_ptr<Population> population_;
  std::span<const float> asked_;
};

}  // namespace

std::unique_ptr<Flock> host_flock(Device& device, const Plan& plan, const SearchSetup& setup) {
  return std::make_unique<HostFlock>(device, plan, setup);
}

}  // namespace shoal
