#include "backend/weights.h"

#include <cmath>

#include "backend/device.h"

namespace shoal {
namespace {

class HostWeights final : public Weights {
 public:
  HostWeights(Device& device, const Architecture& arch, std::span<const float> borrowed)
      : device_(device), arch_(arch), values_(borrowed) {}
  HostWeights(Device& device, const Architecture& arch, std::vector<float>&& own)
      : device_(device), arch_(arch), own_(std::move(own)), values_(own_) {}
  HostWeights(const HostWeights&) = delete;
  HostWeights& operator=(const HostWeights&) = delete;

  [[nodiscard]] double loss(const RowSource& rows) const override {
    return device_.evaluate(arch_, values_, rows, {}).front();
  }
  [[nodiscard]] bool are_sound() const override { return shoal::are_sound(values_); }
  [[nodiscard]] Snapshot toward(const Weights& other, float share) const override {
    const std::span<const float> goal = dynamic_cast<const HostWeights&>(other).values_;
    std::vector<float> moved = read();
    for (std::size_t i = 0; i < moved.size(); ++i) moved[i] += share * (goal[i] - moved[i]);
    return std::make_shared<HostWeights>(device_, arch_, std::move(moved));
  }
  [[nodiscard]] std::vector<float> read() const override {
    return {values_.begin(), values_.end()};
  }

 private:
  Device& device_;
  const Architecture& arch_;
  std::vector<float> own_;
  std::span<const float> values_;
};

}  // namespace

Snapshot host_weights(Device& device, const Architecture& arch, std::span<const float> values) {
  return std::make_shared<HostWeights>(device, arch, std::vector(values.begin(), values.end()));
}

Snapshot borrowed_weights(Device& device, const Architecture& arch, std::span<const float> values) {
  return std::make_shared<HostWeights>(device, arch, values);
}

bool are_sound(std::span<const float> weights) {
  int unsound = 0;
  for (const float weight : weights) unsound |= std::abs(weight) < Weights::kUnsound ? 0 : 1;
  return unsound == 0;
}

}  // namespace shoal
