#include "optim/candidates.h"

#include <limits>

namespace shoal {

CandidateWeights::CandidateWeights(const SearchSpace& space, Index count, float bound)
    : bound_(bound > 0 ? bound : std::numeric_limits<float>::max()),
      weights_(count, std::ssize(space.start)) {
  for (Index weight = 0; weight < std::ssize(space.start); ++weight) {
    if (space.scales[weight] == 0) continue;
    const Index held = weight - dimensions();
    if (runs_.empty() || runs_.back().held_before != held)
      runs_.push_back({dimensions(), dimensions(), held});
    ++runs_.back().end;
    start_.push_back(confine(space.start[weight], -bound_, bound_));
    scales_.push_back(space.scales[weight]);
  }
  for (Index i = 0; i < count; ++i) std::ranges::copy(space.start, weights_[i].begin());
}

float CandidateWeights::coordinate(Index dimension, float weight) const {
  return length(dimension, weight - start_[dimension]);
}

std::vector<float> CandidateWeights::point_of(std::span<const float> weights) const {
  std::vector<float> point(dimensions());
  for_each_free([&](Index i, Index weight) { point[i] = coordinate(i, weights[weight]); });
  return point;
}

float CandidateWeights::length(Index dimension, float change) const {
  return confine(change / scales_[dimension], -kFarthest, kFarthest);
}

void CandidateWeights::place(Index candidate, std::span<const float> point) {
  place_at(candidate, [point](Index i) { return point[i]; });
}

}  // namespace shoal
