#include "optim/line_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "optim/ranks.h"

namespace shoal {
namespace {

struct Probe {
  double length;
  double loss;
  double slope;
};

/// The bottom of the cubic through two probes, kept well between them.
double length_between(const Probe& low, const Probe& high) {
  const double width = high.length - low.length;
  if (high.loss == kInvalidLoss) return low.length + width / 10;
  const double d1 = low.slope + high.slope - 3 * (high.loss - low.loss) / width;
  const double d2 = std::copysign(std::sqrt(d1 * d1 - low.slope * high.slope), width);
  const double share = 1 - (high.slope + d2 - d1) / (high.slope - low.slope + 2 * d2);
  return low.length + width * (std::isfinite(share) ? std::clamp(share, 0.1, 0.9) : 0.5);
}

}  // namespace

Iterate::Iterate(Objective& objective, std::vector<float> weights)
    : weights(std::move(weights)), gradient(this->weights.size()), loss(kInvalidLoss) {
  if (!std::isfinite(dot(this->weights, this->weights))) return;
  const double found = objective.gradient(this->weights, gradient);
  if (std::isfinite(found + dot(gradient, gradient))) loss = found;
}

std::vector<float> moved(std::span<const float> weights, double length,
                         std::span<const double> direction) {
  std::vector<float> result(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i)
    result[i] = static_cast<float>(weights[i] + length * direction[i]);
  return result;
}

std::optional<Iterate> search_line(Objective& objective, const Iterate& from,
                                   const std::vector<double>& direction) {
  constexpr int kMostTrials = 25;
  constexpr double kLeastDecrease = 1e-4;
  constexpr double kMostSlope = 0.9;
  const double slope = dot(from.gradient, direction);
  if (!(slope < 0)) return std::nullopt;

  std::optional<Iterate> lowest;
  Probe low{0, from.loss, slope};
  std::optional<Probe> high;  // With `low` it encloses a minimum.
  double length = 1;
  for (int trial = 0; trial < kMostTrials; ++trial) {
    std::vector<float> weights = moved(from.weights, length, direction);
    if (weights == (lowest ? *lowest : from).weights) {
      if (high) break;
      length *= 10;
      continue;
    }
    Iterate point(objective, std::move(weights));
    const Probe probe{length, point.loss, dot(point.gradient, direction)};
    const bool falls =
        probe.loss < low.loss && probe.loss <= from.loss + kLeastDecrease * length * slope;
    if (point.loss < (lowest ? *lowest : from).loss) lowest = std::move(point);
    if (!falls) {
      high = probe;
    } else if (std::abs(probe.slope) <= -kMostSlope * slope) {
      break;
    } else {
      if (probe.slope * (probe.length - low.length) >= 0) high = low;
      low = probe;
    }
    length = high ? length_between(low, *high) : 4 * length;
  }
  return lowest;
}

}  // namespace shoal
