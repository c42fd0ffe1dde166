#include "data/series/baselines.h"

#include <algorithm>
#include <numeric>
#include <queue>

#include "base/statistics.h"

namespace shoal {

std::array<double, Baselines::kCount> Baselines::at(Index origin, Index ahead) const {
  const Index history = past_.series().history;
  const Index late = history - history / 4 - 1;
  const bool is_late = origin > late;
  Stretch& stretch = stretches_[is_late ? 1 : 0];
  std::call_once(stretch.is_measured,
                 [&] { stretch.middles = is_late ? middles(late, history) : middles(0, late); });
  const auto [mean, median] = stretch.middles[origin - 1 - (is_late ? late : 0)];
  return {past_.naive(origin), past_.seasonal_naive(origin, ahead), mean, median};
}

std::vector<std::pair<double, double>> Baselines::middles(Index from, Index to) const {
  double mean = 0;
  std::vector<double> before;
  before.reserve(from);
  for (Index step = past_.start(); step < from; ++step) {
    if (std::isnan(past_.truth(step))) continue;
    before.push_back(past_.truth(step));
    mean += (before.back() - mean) / static_cast<double>(before.size());
  }
  sort_values(before);
  // The lower half of the values so far, with any odd one, and the upper half.
  const auto half = before.end() - std::ssize(before) / 2;
  std::priority_queue<double> lower(std::make_reverse_iterator(half), before.rend());
  std::priority_queue<double, std::vector<double>, std::greater<>> upper(half, before.end());
  std::vector<std::pair<double, double>> all(to - from);
  for (Index step = std::max(from, past_.start()); step < to; ++step) {
    if (const double value = past_.truth(step); !std::isnan(value)) {
      lower.empty() || value <= lower.top() ? lower.push(value) : upper.push(value);
      for (; lower.size() > upper.size() + 1; lower.pop()) upper.push(lower.top());
      for (; upper.size() > lower.size(); upper.pop()) lower.push(upper.top());
      mean += (value - mean) / static_cast<double>(lower.size() + upper.size());
    }
    all[step - from] = {
        mean, lower.size() > upper.size() ? lower.top() : std::midpoint(lower.top(), upper.top())};
  }
  return all;
}

}  // namespace shoal
