#include "data/series/effects.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shoal {

std::vector<double> fit_effects(std::span<const double> values,
                                std::span<const std::vector<double>> inputs, Index season) {
  constexpr int kSweeps = 30;
  constexpr double kChance = 6;  // A squared t statistic.
  std::vector<double> effects(inputs.size());
  std::vector<double> rest;
  std::vector<std::vector<double>> changes(inputs.size());
  for (Index step = season; step < std::ssize(values) && !inputs.empty(); ++step) {
    if (std::isnan(values[step] - values[step - season])) continue;
    rest.push_back(values[step] - values[step - season]);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      changes[i].push_back(inputs[i][step] - inputs[i][step - season]);
  }
  const auto count = static_cast<double>(rest.size());
  if (count < 10) return effects;
  const auto sum_of_products = [](const auto& a, const auto& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const auto center = [count](std::vector<double>& x) {
    const double mean = std::accumulate(x.begin(), x.end(), 0.0) / count;
    for (double& value : x) value -= mean;
  };
  center(rest);
  std::ranges::for_each(changes, center);

  // One input at a time, so that inputs which repeat each other share one effect.
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    const double noise = sum_of_products(rest, rest) / count;
    double gained = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const double size = sum_of_products(changes[i], changes[i]);
      if (!(size > 1e-9)) continue;
      const double best = effects[i] + sum_of_products(changes[i], rest) / size;
      const double evidence = best * best * size;
      const double move =
          (evidence > kChance * noise ? best * (1 - kChance * noise / evidence) : 0) - effects[i];
      for (std::size_t step = 0; step < rest.size(); ++step) rest[step] -= move * changes[i][step];
      effects[i] += move;
      gained += move * move * size;
    }
    if (gained <= 0.01 * noise) break;
  }
  return effects;
}

}  // namespace shoal
