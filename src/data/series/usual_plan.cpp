#include "data/series/usual_plan.h"

#include <algorithm>
#include <cmath>

#include "data/table/preprocessing.h"

namespace shoal {

Series with_usual_plan(const Schema& schema, Series series) {
  constexpr std::size_t kLatest = 13;
  const std::vector<Timing> timings = input_timings(schema);
  for (std::size_t i = 0; i < timings.size(); ++i) {
    if (timings[i] != Timing::known) continue;
    std::vector<double>& values = series.inputs[i];
    std::vector<double> latest;
    for (Index step = series.history - 1; step >= 0 && latest.size() < kLatest; --step) {
      if (!std::isnan(values[step])) latest.push_back(values[step]);
    }
    if (latest.empty()) continue;
    std::ranges::sort(latest);
    for (const Index step : series.ahead) {
      if (std::isnan(values[step])) values[step] = latest[latest.size() / 2];
    }
  }
  return series;
}

}  // namespace shoal
