#include <algorithm>

#include "solve/methods.h"
#include "solve/particles.h"

namespace shoal {
namespace {

/// Particles that all move at once. When losses drift, their bests follow them as candidates.
class Swarm final : public Population {
 public:
  explicit Swarm(const SearchSetup& setup)
      : pool_(setup.pool),
        drifts_(setup.space.losses_drift),
        particles_(setup.recipe, setup.space, setup.seed, drifts_ ? setup.recipe.population : 0),
        bests_(particles_.size(), {std::vector<float>(particles_.candidates().dimensions())}),
        asked_(particles_.size()) {}

  std::span<const float> ask() override { return particles_.candidates().first(asked_); }

  bool tell(std::span<const double> losses) override {
    const Index size = particles_.size();
    for (Index i = 0; i < size; ++i) {
      ParticleBest& best = bests_[i];
      if (asked_ > size) best.loss = comparable(losses[size + i]);
      if (!best.yields_to(losses[i])) continue;
      best.loss = losses[i];
      std::ranges::copy(particles_.point(i), best.point.begin());
    }
    const Index leader = std::ranges::min_element(bests_, {}, &ParticleBest::loss) - bests_.begin();
    for_items(pool_, size, particles_.candidates().dimensions(), [&](Index i) {
      const Index guide = particles_.guide(i, leader, [&](Index k) { return bests_[k].loss; });
      particles_.move(i, bests_[i], bests_[guide]);
      if (drifts_) particles_.candidates().place(size + i, bests_[i].point);
    });
    asked_ = drifts_ ? 2 * size : size;
    return true;
  }

 private:
  ThreadPool& pool_;
  bool drifts_;
  Particles particles_;
  std::vector<ParticleBest> bests_;
  Index asked_;
};

}  // namespace

std::unique_ptr<Population> make_swarm(const SearchSetup& setup) {
  return std::make_unique<Swarm>(setup);
}

}  // namespace shoal
