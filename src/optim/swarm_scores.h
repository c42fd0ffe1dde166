#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "optim/particles.h"

namespace shoal {

/// What a swarm that moves in step knows of its particles' bests, wherever their points are kept.
/// When losses drift, the bests follow the particles as candidates.
class SwarmScores {
 public:
  SwarmScores(const OptimizerConfig& optim, const SearchSpace& space)
      : topology_(optim.solver.topology),
        drifts_(space.losses_drift),
        bests_(optim.population, kInvalidLoss),
        asked_(optim.population) {}

  /// The candidates to score next.
  [[nodiscard]] Index asked() const { return asked_; }

  /// Takes their losses, and calls keep(particle) for each that is now at its best.
  template <class Keep>
  void tell(std::span<const double> losses, const Keep& keep) {
    const Index size = std::ssize(bests_);
    for (Index i = 0; i < size; ++i) {
      if (asked_ > size) bests_[i] = comparable(losses[size + i]);
      if (!replaces_best(losses[i], bests_[i])) continue;
      bests_[i] = losses[i];
      keep(i);
    }
    leader_ = std::ranges::min_element(bests_) - bests_.begin();
    asked_ = drifts_ ? 2 * size : size;
  }

  /// Gives the worst best that loss, and returns whose it is.
  Index adopt(double loss) {
    leader_ = std::ranges::max_element(bests_) - bests_.begin();
    bests_[leader_] = loss;
    return leader_;
  }

  void serialize(Archive& archive) {
    archive(bests_, asked_, leader_);
    const Index size = std::ssize(bests_);
    Archive::expect((asked_ == size || (drifts_ && asked_ == 2 * size)) && leader_ >= 0 &&
                    leader_ < size);
  }

  [[nodiscard]] double best(Index particle) const { return bests_[particle]; }
  [[nodiscard]] Index guide(Index particle) const {
    return guide_of(topology_, std::ssize(bests_), particle, leader_,
                    [this](Index other) { return bests_[other]; });
  }

 private:
  Topology topology_;
  bool drifts_;
  std::vector<double> bests_;
  Index asked_;
  Index leader_ = 0;
};

}  // namespace shoal
