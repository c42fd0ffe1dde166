#include "optim/async_swarm.h"

#include <deque>
#include <numeric>

#include "optim/particles.h"

namespace shoal {

/// The swarm from one start to the next.
struct AsyncSwarm::Flight {
  /// A published best never changes, so a particle moves outside the lock.
  using Published = std::shared_ptr<const ParticleBest>;

  Flight(const OptimizerConfig& optim, const Restarts& restarts)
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
    : optim_(optim), restarts_(space, seed), flight_(std::make_shared<Flight>(optim, restarts_)) {}

AsyncSwarm::Trial AsyncSwarm::ask() {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Flight> flight = flight_;
  Particles& particles = flight->particles;
  const Index particle = flight->free.front();
  flight->free.pop_front();
  if (flight->asked++ >= particles.size()) {
    const auto loss_of = [&](Index k) { return flight->bests[k]->loss; };
    const auto own = flight->bests[particle];
    const auto guide = flight->bests[guide_of(particles.topology(), particles.size(), particle,
                                              flight->leader, loss_of)];
    lock.unlock();
    particles.move(particle, *own, *guide);
  }
  return {std::move(flight), particle, particles.candidates()[particle]};
}

void AsyncSwarm::tell(const Trial& trial, double loss) {
  const std::lock_guard lock(mutex_);
  Flight& flight = *trial.flight;
  if (&flight != flight_.get()) return;
  if (replaces_best(loss, flight.bests[trial.particle]->loss)) {
    if (loss < flight.bests[flight.leader]->loss) flight.leader = trial.particle;
    flight.bests[trial.particle] = flight.publish(trial.particle, loss);
  }
  flight.free.push_back(trial.particle);
  if (++flight.told % optim_.population == 0 && restarts_.is_due(flight.bests[flight.leader]->loss))
    flight_ = std::make_shared<Flight>(optim_, restarts_);
}

void AsyncSwarm::adopt(std::span<const float> weights, double loss) {
  const std::lock_guard lock(mutex_);
  Flight& flight = *flight_;
  const auto worst =
      std::ranges::max_element(flight.bests, {}, [](const auto& best) { return best->loss; });
  if (loss < flight.bests[flight.leader]->loss) flight.leader = worst - flight.bests.begin();
  *worst = std::make_shared<ParticleBest>(
      ParticleBest{flight.particles.candidates().point_of(weights), loss});
}

void AsyncSwarm::serialize(Archive& archive) {
  const std::lock_guard lock(mutex_);
  archive(restarts_);
  if (archive.reads()) flight_ = std::make_shared<Flight>(optim_, restarts_);
  archive(flight_->leader);
  for (Flight::Published& best : flight_->bests) {
    ParticleBest copy = *best;
    archive(copy);
    if (archive.reads()) best = std::make_shared<ParticleBest>(std::move(copy));
  }
}

}  // namespace shoal
