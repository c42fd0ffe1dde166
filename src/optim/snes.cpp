#include <cmath>

#include "optim/ranks.h"
#include "optim/strategy.h"

namespace shoal {
namespace {

/// The separable natural evolution strategy (Schaul, Glasmachers and Schmidhuber, 2011).
class Snes final : public Strategy {
 public:
  explicit Snes(const SearchSetup& setup) : Strategy(setup, 0.25F) {
    by_rank = better_half_values(2 * pairs());
    for (float& value : by_rank) value -= 1 / static_cast<float>(2 * pairs());
  }

 private:
  void adapt(std::span<const PairValue> values) override {
    const auto n = static_cast<float>(dimensions());
    const float rate = (3 + std::log(n)) / (5 * std::sqrt(n));
    const Moments sums = moments(values, normals());
    for (Index i = 0; i < dimensions(); ++i) {
      centre[i] += sigma * spread[i] * sums.first[i];
      spread[i] *= std::exp(rate / 2 * sums.second[i]);
    }
  }
};

}  // namespace

std::unique_ptr<Population> make_snes(const SearchSetup& setup) {
  return std::make_unique<Snes>(setup);
}

}  // namespace shoal
