#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "optim/population.h"
#include "optim/vectors.h"

namespace shoal {

/// No coordinate goes beyond it, so that sums and squares stay finite.
constexpr float kFarthest = 1e9F;

/// `value` within the limits. Unlike std::clamp it vectorises, and turns NaN into `low`.
inline float confine(float value, float low, float high) {
  return std::min(high, std::max(low, value));
}

/// The weights that a method asks about. A method itself sees only points: a coordinate for each
/// free weight, which is its distance from the start in units of its scale.
class CandidateWeights {
 public:
  /// No free weight will be larger than `bound`, unless that is 0.
  CandidateWeights(const SearchSpace& space, Index count, float bound = 0);

  [[nodiscard]] Index dimensions() const { return std::ssize(scales_); }
  [[nodiscard]] float scale(Index dimension) const { return scales_[dimension]; }
  /// Calls visit(dimension, its weight's place).
  template <class Visit>
  void for_each_free(const Visit& visit) const {
    for (const Run run : runs_) {
      for (Index i = run.first; i < run.end; ++i) visit(i, run.held_before + i);
    }
  }
  /// The coordinate at which a weight has that value.
  [[nodiscard]] float coordinate(Index dimension, float weight) const;
  [[nodiscard]] std::vector<float> point_of(std::span<const float> weights) const;
  /// The length, in coordinates, of that change of a weight.
  [[nodiscard]] float length(Index dimension, float change) const;

  /// Puts a candidate at point(0), point(1), ... Threads may place different ones at once.
  template <class Point>
  void place_at(Index candidate, const Point& point) {
    const float bound = bound_;
    for (const Run run : runs_) {
      float* weights = weights_[candidate].data() + run.held_before;
      for (Index i = run.first; i < run.end; ++i)
        weights[i] = confine(start_[i] + scales_[i] * point(i), -bound, bound);
    }
  }
  void place(Index candidate, std::span<const float> point);

  [[nodiscard]] std::span<const float> operator[](Index candidate) const {
    return weights_[candidate];
  }
  [[nodiscard]] std::span<const float> first(Index count) const { return weights_.first(count); }

 private:
  /// Dimensions whose weights are neighbours.
  struct Run {
    Index first;
    Index end;
    Index held_before;
  };

  float bound_;
  std::vector<Run> runs_;
  std::vector<float> start_;
  std::vector<float> scales_;
  Vectors weights_;
};

}  // namespace shoal
