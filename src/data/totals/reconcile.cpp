#include "data/totals/reconcile.h"

#include <algorithm>

namespace shoal {
namespace {

struct NodeEstimate {
  double mean = 0;
  double variance = 0;
};

std::vector<double> least_squares(const Hierarchy& hierarchy, std::span<const BaseForecast> base) {
  // Up: what each node's parts say of it, and the best that can be said with its own forecast too.
  std::vector<NodeEstimate> of_parts(base.size());
  std::vector<NodeEstimate> best(base.size());
  for (Index node = 0; node < hierarchy.size(); ++node) {
    const BaseForecast& own = base[node];
    const NodeEstimate& parts = of_parts[node];
    if (node < hierarchy.series()) {
      best[node] = {own.mean, own.variance};
    } else {
      const double gain = parts.variance > 0 ? parts.variance / (parts.variance + own.variance) : 0;
      best[node] = {std::lerp(parts.mean, own.mean, gain), (1 - gain) * parts.variance};
    }
    if (const Index parent = hierarchy.parent(node); parent != Hierarchy::kNoParent) {
      of_parts[parent].mean += best[node].mean;
      of_parts[parent].variance += best[node].variance;
    }
  }
  // Down: parts share what they lack of their total in proportion to their variances.
  std::vector<double> means(base.size());
  for (Index node = hierarchy.size() - 1; node >= 0; --node) {
    means[node] = best[node].mean;
    if (const Index parent = hierarchy.parent(node);
        parent != Hierarchy::kNoParent && best[node].variance > 0) {
      means[node] +=
          best[node].variance / of_parts[parent].variance * (means[parent] - of_parts[parent].mean);
    }
  }
  return means;
}

}  // namespace

std::vector<double> reconcile(const Hierarchy& hierarchy, std::vector<BaseForecast> base) {
  // Each round holds more series at their limits, and few are needed. After any, the means add up.
  constexpr int kMostRounds = 20;
  std::vector<double> means;
  bool holds_more = true;
  for (int round = 0; round < kMostRounds && holds_more; ++round) {
    means = least_squares(hierarchy, base);
    holds_more = false;
    for (Index node = 0; node < hierarchy.series(); ++node) {
      const double held = std::clamp(means[node], base[node].low, base[node].high);
      if (held == means[node]) continue;
      base[node] = {means[node] = held};
      holds_more = true;
    }
  }
  std::fill(means.begin() + hierarchy.series(), means.end(), 0);
  for (Index node = 0; node + 1 < hierarchy.size(); ++node)
    means[hierarchy.parent(node)] += means[node];
  return means;
}

}  // namespace shoal
