#include "optim/async_swarm.h"

#include <deque>
#include <numeric>

#include "optim/particles.h"

namespace shoal {

/// The swarm from one start to the next.
struct AsyncSwarm::Run {
  /// A published best never changes, so a particle moves outside the lock.
  using Published = std::shared_ptr<const ParticleBest>;

  Run(const OptimizerConfig& optim, const Restarts& restarts)
      : particles(optim, restarts.space(), restarts.seed(), 0),
        bests(particles.size()),
        free(particles.size()) {
    std::ranges::fill(bests, publish(0, kInvalidLoss));
    std::iota(free.begin(), free.end(), 0);
  }

  [[nodiscard]] Published publish(Index particle, double loss) const {
    const std::span<const float> point = particles.point(particle);
    return std::make_shared<ParticleBest>(ParticleBest{{point.begin(), point.end()}, loss});
  }

  Particles particles;
  std::vector<Published> bests;
  std::deque<Index> free;
  Index leader = 0;
  Index asked = 0;
  Index told = 0;
};

AsyncSwarm::AsyncSwarm(const OptimizerConfig& optim, const SearchSpace& space, std::uint64_t seed)
    : optim_(optim), restarts_(space, seed), run_(std::make_shared<Run>(optim, restarts_)) {}

AsyncSwarm::Trial AsyncSwarm::ask() {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Run> run = run_;
  Particles& particles = run->particles;
  const Index particle = run->free.front();
  run->free.pop_front();
  if (run->asked++ >= particles.size()) {
    const auto loss_of = [&](Index k) { return run->bests[k]->loss; };
    const auto own = run->bests[particle];
    const auto guide = run->bests[guide_of(particles.topology(), particles.size(), particle,
                                           run->leader, loss_of)];
    lock.unlock();
    particles.move(particle, *own, *guide);
  }
  return {std::move(run), particle, particles.candidates()[particle]};
}

void AsyncSwarm::tell(const Trial& trial, double loss) {
  const std::lock_guard lock(mutex_);
  Run& run = *trial.run;
  if (&run != run_.get()) return;
  if (replaces_best(loss, run.bests[trial.particle]->loss)) {
    if (loss < run.bests[run.leader]->loss) run.leader = trial.particle;
    run.bests[trial.particle] = run.publish(trial.particle, loss);
  }
  run.free.push_back(trial.particle);
  if (++run.told % optim_.population == 0 && restarts_.is_due(run.bests[run.leader]->loss))
    run_ = std::make_shared<Run>(optim_, restarts_);
}

void AsyncSwarm::adopt(std::span<const float> weights, double loss) {
  const std::lock_guard lock(mutex_);
  Run& run = *run_;
  const auto worst =
      std::ranges::max_element(run.bests, {}, [](const auto& best) { return best->loss; });
  if (loss < run.bests[run.leader]->loss) run.leader = worst - run.bests.begin();
  *worst = std::make_shared<ParticleBest>(
      ParticleBest{run.particles.candidates().point_of(weights), loss});
}

void AsyncSwarm::serialize(Archive& archive) {
  const std::lock_guard lock(mutex_);
  archive(restarts_);
  if (archive.reads()) run_ = std::make_shared<Run>(optim_, restarts_);
  archive(run_->leader);
  for (Run::Published& best : run_->bests) {
    ParticleBest copy = *best;
    archive(copy);
    if (archive.reads()) best = std::make_shared<ParticleBest>(std::move(copy));
  }
}

}  // namespace shoal
