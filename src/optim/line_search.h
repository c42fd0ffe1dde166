#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "optim/descent.h"

namespace shoal {

/// Weights, with the objective's loss and gradient there.
struct Iterate {
  /// Scores it. The loss is infinite if it, a weight or a slope is not finite.
  Iterate(Objective& objective, std::vector<float> weights);

  std::vector<float> weights;
  std::vector<float> gradient;
  double loss;

  void serialize(Archive& archive) { archive(weights, gradient, loss); }
};

/// In double, and in an order that lets the sums overlap.
template <class A, class B>
double dot(const std::vector<A>& a, const std::vector<B>& b) {
  std::array<double, 4> sums{};
  std::size_t i = 0;
  for (; i + 4 <= a.size(); i += 4) {
    for (std::size_t k = 0; k < 4; ++k) sums[k] += static_cast<double>(a[i + k]) * b[i + k];
  }
  for (; i < a.size(); ++i) sums[0] += static_cast<double>(a[i]) * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// weights + length x direction.
std::vector<float> moved(std::span<const float> weights, double length,
                         std::span<const double> direction);

/// Looks along `direction`, first at a length of 1, for a point that meets the strong Wolfe
/// conditions. Where rounding or a kink hides it, the lowest that it saw serves, if that is lower
/// than `from`.
std::optional<Iterate> search_line(Objective& objective, const Iterate& from,
                                   const std::vector<double>& direction);

}  // namespace shoal
