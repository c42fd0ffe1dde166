#include "model/table/edits.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace shoal {

Edits count_edits(std::span<const Label> truth, std::span<const Label> recognised) {
  // A cost is its edits times `edit`, plus its substitutions. The two lengths give the rest.
  const Index edit = std::ssize(truth) + 1;
  std::vector<Index> costs(recognised.size() + 1);
  for (Index j = 0; j < std::ssize(costs); ++j) costs[j] = j * edit;
  for (const Label label : truth) {
    Index diagonal = std::exchange(costs[0], costs[0] + edit);
    for (Index j = 1; j < std::ssize(costs); ++j) {
      const Index paired = diagonal + (label == recognised[j - 1] ? 0 : edit + 1);
      diagonal = std::exchange(costs[j], std::min(paired, std::min(costs[j], costs[j - 1]) + edit));
    }
  }
  const Index substitutions = costs.back() % edit;
  const Index gaps = costs.back() / edit - substitutions;
  const Index deletions = (gaps + std::ssize(truth) - std::ssize(recognised)) / 2;
  return {static_cast<double>(substitutions), static_cast<double>(deletions),
          static_cast<double>(gaps - deletions)};
}

}  // namespace shoal
