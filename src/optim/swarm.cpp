#include <algorithm>

#include "optim/methods.h"
#include "optim/swarm_scores.h"

namespace shoal {
namespace {

/// Particles that all move at once.
class Swarm final : public Population {
 public:
  explicit Swarm(const SearchSetup& setup)
      : pool_(setup.pool),
        drifts_(setup.space.losses_drift),
        particles_(setup.optim, setup.space, setup.seed, drifts_ ? setup.optim.population : 0),
        bests_(particles_.size(), {std::vector<float>(particles_.candidates().dimensions())}),
        scores_(setup.optim, setup.space) {}

  std::span<const float> ask() override { return particles_.candidates().first(scores_.asked()); }

  bool tell(std::span<const double> losses) override {
    const Index size = particles_.size();
    scores_.tell(losses,
                 [&](Index i) { std::ranges::copy(particles_.point(i), bests_[i].point.begin()); });
    for (Index i = 0; i < size; ++i) bests_[i].loss = scores_.best(i);
    for_items(pool_, size, particles_.candidates().dimensions(), [&](Index i) {
      particles_.move(i, bests_[i], bests_[scores_.guide(i)]);
      place_best(i);
    });
    return true;
  }

  void adopt(std::span<const float> weights, double loss) override {
    const Index particle = scores_.adopt(loss);
    bests_[particle] = {particles_.candidates().point_of(weights), loss};
    place_best(particle);
  }

  void serialize(Archive& archive) override {
    archive(particles_, bests_, scores_);
    for (Index i = 0; archive.reads() && i < particles_.size(); ++i) place_best(i);
  }

 private:
  void place_best(Index particle) {
    if (drifts_)
      particles_.candidates().place(particles_.size() + particle, bests_[particle].point);
  }

  ThreadPool& pool_;
  bool drifts_;
  Particles particles_;
  std::vector<ParticleBest> bests_;
  SwarmScores scores_;
};

}  // namespace

std::unique_ptr<Population> make_swarm(const SearchSetup& setup) {
  return std::make_unique<Swarm>(setup);
}

}  // namespace shoal
