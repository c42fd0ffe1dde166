#include <cmath>

#include "optim/strategy.h"

namespace shoal {
namespace {

/// Parameter-exploring policy gradients (Sehnke and others, 2010), with centred ranks and Adam. A
/// weight's steps shrink with its spread, so it converges with no schedule.
class Pgpe final : public Strategy {
 public:
  explicit Pgpe(const SearchSetup& setup)
      : Strategy(setup, 0.3F),
        rate_(setup.optim.rate > 0 ? setup.optim.rate / sigma : 0.4F),
        mean_(dimensions()),
        square_(dimensions()) {
    const auto last = static_cast<float>(2 * pairs() - 1);
    for (Index rank = 0; rank < 2 * pairs(); ++rank)
      by_rank.push_back((0.5F - static_cast<float>(rank) / last) / static_cast<float>(pairs()));
  }

  void serialize(Archive& archive) override {
    Strategy::serialize(archive);
    archive(beta1_power_, beta2_power_, mean_, square_);
  }

 private:
  void adapt(std::span<const PairValue> values) override {
    constexpr float kBeta1 = 0.6F;
    constexpr float kBeta2 = 0.99F;
    constexpr float kSpreadRate = 0.15F;
    constexpr float kMostChange = 0.2F;
    const Moments sums = moments(values, normals());
    beta1_power_ *= kBeta1;
    beta2_power_ *= kBeta2;
    const float step = rate_ * sigma * std::sqrt(1 - beta2_power_) / (1 - beta1_power_);
    for (Index i = 0; i < dimensions(); ++i) {
      const float gain = sums.first[i];
      mean_[i] += (1 - kBeta1) * (gain - mean_[i]);
      square_[i] += (1 - kBeta2) * (gain * gain - square_[i]);
      centre[i] += step * spread[i] * mean_[i] / (std::sqrt(square_[i]) + 1e-8F);
      spread[i] *= 1 + confine(kSpreadRate * sums.second[i], -kMostChange, kMostChange);
    }
  }

  float rate_;  ///< In sigmas.
  float beta1_power_ = 1;
  float beta2_power_ = 1;
  std::vector<float> mean_;
  std::vector<float> square_;
};

}  // namespace

std::unique_ptr<Population> make_pgpe(const SearchSetup& setup) {
  return std::make_unique<Pgpe>(setup);
}

}  // namespace shoal
