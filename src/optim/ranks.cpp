#include "optim/ranks.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace shoal {

std::vector<Index> best_first(std::span<const double> losses) {
  std::vector<std::pair<double, Index>> sorted(losses.size());
  for (Index i = 0; i < std::ssize(losses); ++i) sorted[i] = {comparable(losses[i]), i};
  std::ranges::sort(sorted);
  std::vector<Index> order(losses.size());
  std::ranges::transform(sorted, order.begin(), &std::pair<double, Index>::second);
  return order;
}

std::vector<float> rank_values(std::span<const double> losses, std::span<const float> by_rank) {
  const std::vector<Index> order = best_first(losses);
  std::vector<float> values(losses.size());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    const double loss = comparable(losses[order[first]]);
    double sum = 0;
    while (end < order.size() && comparable(losses[order[end]]) == loss) sum += by_rank[end++];
    for (std::size_t rank = first; rank < end; ++rank)
      values[order[rank]] = static_cast<float>(sum / static_cast<double>(end - first));
  }
  return values;
}

std::vector<float> better_half_values(Index count) {
  std::vector<float> values(count);
  for (Index rank = 0; rank < count / 2; ++rank)
    values[rank] = std::log(static_cast<float>(count + 1) / static_cast<float>(2 * rank + 2));
  const float sum = std::accumulate(values.begin(), values.end(), 0.0F);
  for (float& value : values) value /= sum;
  return values;
}

}  // namespace shoal
