#include "model/forecast/combination.h"

#include <algorithm>
#include <cmath>

namespace shoal {

double SourceForecasts::offset(const QuantileLevel& level) const {
  static const auto kNormals = [] {
    std::array<double, mixture::kQuantiles> all{};
    std::ranges::transform(mixture::kLevels, all.begin(),
                           [](float own) { return QuantileLevel(own).z; });
    return all;
  }();
  const Index above =
      std::upper_bound(kNormals.begin() + 1, kNormals.end() - 1, level.z) - kNormals.begin();
  const double share = (level.z - kNormals[above - 1]) / (kNormals[above] - kNormals[above - 1]);
  const double median = mixed[mixture::kMedian];
  return level.share == 0.5 ? 0
                            : std::lerp(mixed[above - 1] - median, mixed[above] - median, share);
}

double SourceForecasts::distance(int source) const {
  const double gap = std::abs(points[source] - points[kMixingNets]);
  return gap == 0 ? 0 : 2 * gap / (mixed[mixture::kQuantiles - 1] - mixed[0]);
}

double Combination::point(const SourceForecasts& step, double otherwise) const {
  // As a sum of differences, it is exact where all sources agree.
  double sum = 0;
  for (int source = 0; source < std::ssize(weights); ++source) {
    if (weights[source] == 0 || std::isnan(step.points[source])) continue;
    if (!tolerances.empty() && step.distance(source) > tolerances[source]) continue;
    if (weights[source] == 1) return step.points[source];
    sum += weights[source] * (step.points[source] - otherwise);
  }
  return otherwise + sum;
}

}  // namespace shoal
