#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "optim/candidates.h"
#include "optim/ranks.h"

// The evolution strategies that adapt each dimension by itself. Their formulas take any type of
// number, so that a GPU's kernel is made of them too.

namespace shoal {

/// What a strategy knows of one dimension, and what a generation showed of it.
template <class Number>
struct Dimension {
  Number centre;
  Number spread;
  std::array<Number, 2> slots;  ///< The first kSlots are the method's own. They begin as zeros.
  Number first;                 ///< As Strategy::Moments.
  Number second;
};

/// Parameter-exploring policy gradients (Sehnke and others, 2010), with centred ranks and Adam. A
/// weight's steps shrink with its spread, so it converges with no schedule.
class Pgpe {
 public:
  static constexpr float kUsualSigma = 0.3F;
  static constexpr int kSlots = 2;

  Pgpe(const OptimizerConfig& optim, float first_sigma, Index /*dimensions*/)
      : rate_(optim.rate > 0 ? optim.rate / first_sigma : 0.4F) {}

  static std::vector<float> values_by_rank(Index pairs) {
    const auto last = static_cast<float>(2 * pairs - 1);
    std::vector<float> values(2 * pairs);
    for (Index rank = 0; rank < 2 * pairs; ++rank)
      values[rank] = (0.5F - static_cast<float>(rank) / last) / static_cast<float>(pairs);
    return values;
  }

  /// Passes a generation, and returns its `step` for adapt().
  float next_step(float sigma) {
    beta1_power_ *= kBeta1;
    beta2_power_ *= kBeta2;
    return rate_ * sigma * std::sqrt(1 - beta2_power_) / (1 - beta1_power_);
  }

  template <class Number>
  static void adapt(const Number& /*sigma*/, const Number& step, Dimension<Number>& own) {
    using std::sqrt;
    constexpr float kSpreadRate = 0.15F;
    constexpr float kMostChange = 0.2F;
    auto& [mean, square] = own.slots;
    mean = mean + (1 - kBeta1) * (own.first - mean);
    square = square + (1 - kBeta2) * (own.first * own.first - square);
    own.centre = own.centre + step * own.spread * mean / (sqrt(square) + 1e-8F);
    own.spread = own.spread * (1.0F + confine(kSpreadRate * own.second, -kMostChange, kMostChange));
  }

  void serialize(Archive& archive) { archive(beta1_power_, beta2_power_); }

 private:
  static constexpr float kBeta1 = 0.6F;
  static constexpr float kBeta2 = 0.99F;

  float rate_;  ///< In sigmas.
  float beta1_power_ = 1;
  float beta2_power_ = 1;
};

/// The separable natural evolution strategy (Schaul, Glasmachers and Schmidhuber, 2011).
class Snes {
 public:
  static constexpr float kUsualSigma = 0.25F;
  static constexpr int kSlots = 0;

  Snes(const OptimizerConfig& /*optim*/, float /*first_sigma*/, Index dimensions)
      : rate_((3 + std::log(static_cast<float>(dimensions))) /
              (5 * std::sqrt(static_cast<float>(dimensions)))) {}

  static std::vector<float> values_by_rank(Index pairs) {
    std::vector<float> values = better_half_values(2 * pairs);
    for (float& value : values) value -= 1 / static_cast<float>(2 * pairs);
    return values;
  }

  [[nodiscard]] float next_step(float /*sigma*/) const { return rate_ / 2; }

  template <class Number>
  static void adapt(const Number& sigma, const Number& step, Dimension<Number>& own) {
    using std::exp;
    own.centre = own.centre + sigma * own.spread * own.first;
    own.spread = own.spread * exp(step * own.second);
  }

  static void serialize(Archive& /*archive*/) {}

 private:
  float rate_;  ///< Of the spread.
};

}  // namespace shoal
