#include "support/landscapes.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace shoal::test {

double sphere(std::span<const float> x) {
  double sum = 0;
  for (const double value : x) sum += (value - 1) * (value - 1);
  return sum;
}

double rosenbrock(std::span<const float> x) {
  double sum = 0;
  for (std::size_t i = 0; i + 1 < x.size(); ++i) {
    const double a = x[i];
    sum += 100 * std::pow(x[i + 1] - a * a, 2) + (1 - a) * (1 - a);
  }
  return sum;
}

double ellipsoid(std::span<const float> x) {
  const double ratio = std::pow(1e4, 1 / static_cast<double>(x.size() - 1));
  double sum = 0;
  for (const double value : x) sum = sum * ratio + (value - 1) * (value - 1);
  return sum;
}

double turned_ellipsoid(std::span<const float> x) {
  // A reflection in the plane through the optimum that is normal to (1, 1, ...).
  const double mean = std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size());
  std::vector<float> turned(x.begin(), x.end());
  for (float& value : turned) value = static_cast<float>(value - 2 * (mean - 1));
  return ellipsoid(turned);
}

double moated(std::span<const float> x) {
  double square = 0;
  for (const double value : x) square += value * value;
  return square < 25 ? 1 + square : 0;
}

SearchSpace plain_space(Index weights) {
  return {std::vector<float>(weights), std::vector<float>(weights, 1)};
}

double least_found(Population& population, Index weights, Index generations,
                   const Landscape& loss) {
  double least = std::numeric_limits<double>::infinity();
  while (generations > 0) {
    const std::span<const float> asked = population.ask();
    std::vector<double> losses;
    for (std::size_t first = 0; first < asked.size(); first += weights) {
      losses.push_back(loss(asked.subspan(first, weights)));
      if (std::isfinite(losses.back())) least = std::min(least, losses.back());
    }
    if (population.tell(losses)) --generations;
  }
  return least;
}

}  // namespace shoal::test
