#include "data/series/baselines.h"

#include <numeric>
#include <queue>

namespace shoal {

Baselines::Baselines(const TargetHistory& past)
    : past_(past), means_(past.series().history), medians_(means_.size()) {
  // The lower half of the values so far, with any odd one, and the upper half.
  std::priority_queue<double> lower;
  std::priority_queue<double, std::vector<double>, std::greater<>> upper;
  double mean = 0;
  for (Index step = past.start(); step < past.series().history; ++step) {
    if (const double value = past.truth(step); !std::isnan(value)) {
      lower.empty() || value <= lower.top() ? lower.push(value) : upper.push(value);
      for (; lower.size() > upper.size() + 1; lower.pop()) upper.push(lower.top());
      for (; upper.size() > lower.size(); upper.pop()) lower.push(upper.top());
      mean += (value - mean) / static_cast<double>(lower.size() + upper.size());
    }
    means_[step] = mean;
    medians_[step] =
        lower.size() > upper.size() ? lower.top() : std::midpoint(lower.top(), upper.top());
  }
}

}  // namespace shoal
