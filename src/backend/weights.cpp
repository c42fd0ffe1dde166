#include "backend/weights.h"

#include <cmath>

#include "backend/device.h"

namespace shoal {
namespace {

class HostWeights final : public Weights {
 public:
  HostWeights(Device& device, const Architecture& arch, std::span<const float> values)
      : device_(device), arch_(arch), values_(values.begin(), values.end()) {}

  [[nodiscard]] double loss(const RowSource& rows) const override {
    return device_.evaluate(arch_, values_, rows, {}).front();
  }
  [[nodiscard]] bool are_sound() const override { return shoal::are_sound(values_); }
  [[nodiscard]] Snapshot toward(const Weights& other, float share) const override {
    const std::vector<float>& goal = dynamic_cast<const HostWeights&>(other).values_;
    auto moved = std::make_shared<HostWeights>(*this);
    for (std::size_t i = 0; i < values_.size(); ++i)
      moved->values_[i] += share * (goal[i] - values_[i]);
    return moved;
  }
  [[nodiscard]] std::vector<float> read() const override { return values_; }

 private:
  Device& device_;
  const Architecture& arch_;
  std::vector<float> values_;
};

}  // namespace

Snapshot host_weights(Device& device, const Architecture& arch, std::span<const float> values) {
  return std::make_shared<HostWeights>(device, arch, values);
}

bool are_sound(std::span<const float> weights) {
  int unsound = 0;
  for (const float weight : weights) unsound |= std::abs(weight) < Weights::kUnsound ? 0 : 1;
  return unsound == 0;
}

}  // namespace shoal
