#include <mutex>

#include "solve/particles.h"
#include "solve/population.h"

namespace shoal {
namespace {

/// A published best never changes, so the lock covers only the exchange of pointers.
class FreeSwarm final : public AsyncSwarm {
 public:
  FreeSwarm(const Recipe& recipe, const SearchSpace& space, std::uint64_t seed)
      : particles_(recipe, space, seed, 0),
        bests_(particles_.size(), publish(particles_.point(0), kInvalidLoss)) {}

  [[nodiscard]] std::span<const float> weights(Index particle) const override {
    return particles_.candidates()[particle];
  }

  void tell(Index particle, double loss) override {
    // Nobody else writes this particle's best. The old one is freed outside the lock.
    const Published old = bests_[particle];
    const Published own = old->yields_to(loss) ? publish(particles_.point(particle), loss) : old;
    Published guide;
    {
      const std::lock_guard lock(mutex_);
      bests_[particle] = own;
      if (own->loss < bests_[leader_]->loss) leader_ = particle;
      guide = bests_[particles_.guide(particle, leader_, [&](Index k) { return bests_[k]->loss; })];
    }
    particles_.move(particle, *own, *guide);
  }

 private:
  using Published = std::shared_ptr<const ParticleBest>;

  static Published publish(std::span<const float> point, double loss) {
    return std::make_shared<ParticleBest>(ParticleBest{{point.begin(), point.end()}, loss});
  }

  Particles particles_;
  std::mutex mutex_;
  std::vector<Published> bests_;
  Index leader_ = 0;
};

}  // namespace

std::unique_ptr<AsyncSwarm> make_async_swarm(const Recipe& recipe, const SearchSpace& space,
                                             std::uint64_t seed) {
  return std::make_unique<FreeSwarm>(recipe, space, seed);
}

}  // namespace shoal
