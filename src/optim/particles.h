#pragma once

#include <span>
#include <vector>

#include "optim/candidates.h"
#include "optim/ranks.h"

namespace shoal {

/// An equal loss counts, so that a swarm can cross a plateau.
inline bool replaces_best(double loss, double best) {
  return std::isfinite(loss) && loss <= best;
}

/// The best point that a particle has been at.
struct ParticleBest {
  std::vector<float> point;
  double loss = kInvalidLoss;

  void serialize(Archive& archive) { archive(point, loss); }
};

/// The particle whose best draws this one, given the swarm's leader and loss(i) of each best.
template <class BestLoss>
Index guide_of(Topology topology, Index size, Index particle, Index leader, const BestLoss& loss) {
  if (topology == Topology::global) return leader;
  Index best = particle;
  for (const Index other : {(particle + size - 1) % size, (particle + 1) % size}) {
    if (loss(other) < loss(best)) best = other;
  }
  return best;
}

/// Where a swarm's particles are, and how they move. Threads may move different ones at once.
class Particles {
 public:
  /// The particles are the first of its candidates; `spare` more are for the caller to place.
  Particles(const OptimizerConfig& optim, const SearchSpace& space, std::uint64_t seed,
            Index spare);

  [[nodiscard]] Index size() const { return std::ssize(moves_); }
  [[nodiscard]] CandidateWeights& candidates() { return candidates_; }
  [[nodiscard]] const CandidateWeights& candidates() const { return candidates_; }
  [[nodiscard]] std::span<const float> point(Index particle) const { return points_[particle]; }

  [[nodiscard]] Topology topology() const { return constants_.topology; }
  /// The deviation of a random start, and the speed limit, in coordinates.
  [[nodiscard]] float sigma() const { return sigma_; }
  [[nodiscard]] float fastest(Index dimension) const { return fastest_[dimension]; }

  /// While its guide knows no valid point, a particle tries another random one.
  void move(Index particle, const ParticleBest& own, const ParticleBest& guide);

  /// For a swarm that moves elsewhere: a particle in plain weights, and how often it has moved.
  void put(Index particle, std::span<const float> weights, std::span<const float> velocity,
           Index moves);
  Index get(Index particle, std::span<float> weights, std::span<float> velocity) const;

  void serialize(Archive& archive);

 private:
  void scatter(Index particle, std::span<const float> around);

  SolverConstants constants_;
  std::uint64_t seed_;
  float sigma_;
  CandidateWeights candidates_;
  Vectors points_;
  Vectors velocities_;
  std::vector<Index> moves_;
  std::vector<float> fastest_;  ///< These three are by dimension.
  std::vector<float> lowest_;
  std::vector<float> highest_;
};

}  // namespace shoal
