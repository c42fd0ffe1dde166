#include <algorithm>
#include <array>
#include <optional>

#include "backend/device_population.h"
#include "backend/gpu/nets/gpu_weights.h"
#include "base/append.h"
#include "optim/restarts.h"
#include "optim/swarm_scores.h"

namespace shoal {
namespace {

/// A particle swarm that is scored and moved on a GPU. The host sees only losses, and says who
/// follows whom.
class GpuSwarm final : public DevicePopulation {
 public:
  GpuSwarm(const Client& client, const SearchSetup& setup)
      : client_(client),
        optim_(setup.optim),
        size_(client.arch.weights()),
        restarts_(setup.space, setup.seed),
        starts_sound_(are_sound(setup.space.start)) {}

  Index ask() override {
    if (!scores_) scatter();
    return scores_->asked();
  }

  std::vector<double> score(Index first, Index count, const RowSource& rows) override {
    std::vector<double> losses;
    while (std::ssize(losses) < count) {
      const Index next = first + std::ssize(losses);
      const Index some =
          std::min(first + count - next, optim_.population - next % optim_.population);
      append(losses,
             client_.batcher.evaluate(client_.kernels, {of_candidate(next), some, rows, {}}));
    }
    return losses;
  }

  Snapshot candidate(Index number) override {
    return std::make_shared<GpuWeights>(client_, starts_sound_, of_candidate(number));
  }

  bool tell(std::span<const double> losses) override {
    if (!restarts_.space().losses_drift &&
        restarts_.is_due(std::ranges::min(losses, {}, comparable))) {
      scores_.reset();
      return true;
    }
    scores_->tell(losses, [&](Index i) {
      client_.store.move(of_particle(kBests, i), of_particle(kPoints, i), size_);
    });
    const SolverConstants& constants = optim_.solver;
    constexpr float kWidest = Weights::kUnsound / 2;
    std::vector<order::ParticleStep> updates;
    for (Index i = 0; i < optim_.population; ++i) {
      const Index guide = scores_->guide(i);
      updates.push_back({.point = of_particle(kPoints, i).offset(),
                         .velocity = of_particle(kVelocities, i).offset(),
                         .own = of_particle(kBests, i).offset(),
                         .guide = of_particle(kBests, guide).offset(),
                         .limits = arrays_[kLimits].offset(),
                         .count = size_,
                         .seed = restarts_.seed(),
                         .generation = generation_,
                         .particle = static_cast<std::uint32_t>(i),
                         .inertia = constants.inertia,
                         .c1 = scores_->best(i) == kInvalidLoss ? 0 : constants.c1,
                         .c2 = constants.c2,
                         .bound = constants.max_position > 0
                                      ? std::min(constants.max_position, kWidest)
                                      : kWidest,
                         .scatters = scores_->best(guide) == kInvalidLoss ? 1 : 0});
    }
    ++generation_;
    client_.store.move_particles(updates, arrays_);
    return true;
  }

  void adopt(std::span<const float> weights, double loss) override {
    if (scores_)
      client_.store.move(of_particle(kBests, scores_->adopt(loss)), client_.store.upload(weights),
                         size_);
  }

  void serialize(Archive& archive) override {
    if (!restarts_.space().losses_drift) {
      bool has_begun = scores_.has_value();
      archive(restarts_, has_begun);
      if (!has_begun) {
        if (!archive.is_read()) archive(generation_);
        return;
      }
    }
    ask();
    HostArrays values;
    for (const Array array : {kPoints, kBests, kVelocities}) {
      values[array].resize(optim_.population * size_);
      if (!archive.reads()) client_.batcher.read(client_.kernels, arrays_[array], values[array]);
    }
    exchange_as_host(archive, values);
    // Coordinates round, so another GPU gets the weights themselves.
    if (!archive.is_read()) archive(generation_, values);
    for (const Array array : {kPoints, kBests, kVelocities}) {
      if (archive.reads()) arrays_[array] = client_.store.upload(values[array]);
    }
  }

 private:
  enum Array { kPoints, kBests, kVelocities, kLimits, kArrays };

  using HostArrays = std::array<std::vector<float>, kLimits>;

  void scatter() {
    const SearchSpace& space = restarts_.space();
    const Particles particles(optim_, space, restarts_.seed(), 0);
    std::vector<float> limits(2 * size_);
    for (Index weight = 0, dimension = 0; weight < size_; ++weight) {
      if (space.scales[weight] == 0) continue;
      limits[weight] = particles.sigma() * space.scales[weight];
      limits[size_ + weight] = particles.fastest(dimension++) * space.scales[weight];
    }
    WeightStore& store = client_.store;
    const Index floats = optim_.population * size_;
    arrays_ = {};
    arrays_ = {store.upload(particles.candidates().first(optim_.population)), store.reserve(floats),
               store.reserve(floats), store.upload(limits)};
    const WeightRef zeros = store.upload(std::vector<float>(size_));
    for (Index i = 0; i < optim_.population; ++i) {
      store.move(of_particle(kBests, i), of_particle(kPoints, 0), size_);
      store.move(of_particle(kVelocities, i), zeros, size_);
    }
    scores_.emplace(optim_, space);
  }

  /// As the host's swarm does, in coordinates.
  void exchange_as_host(Archive& archive, HostArrays& values) {
    Particles particles(optim_, restarts_.space(), restarts_.seed(), 1);
    CandidateWeights& candidates = particles.candidates();
    const auto own = [&](Array array, Index i) {
      return std::span(values[array]).subspan(i * size_, size_);
    };
    std::vector<ParticleBest> bests(particles.size(),
                                    {std::vector<float>(candidates.dimensions())});
    for (Index i = 0; !archive.reads() && i < particles.size(); ++i) {
      particles.put(i, own(kPoints, i), own(kVelocities, i), generation_ + 1);
      bests[i] = {candidates.point_of(own(kBests, i)), scores_->best(i)};
    }
    archive(particles, bests, *scores_);
    for (Index i = 0; archive.reads() && i < particles.size(); ++i) {
      generation_ = particles.get(i, own(kPoints, i), own(kVelocities, i));
      candidates.place(particles.size(), bests[i].point);
      std::ranges::copy(candidates[particles.size()], own(kBests, i).begin());
    }
  }

  [[nodiscard]] WeightRef of_particle(Array array, Index particle) const {
    return arrays_[array] + particle * size_;
  }
  [[nodiscard]] WeightRef of_candidate(Index number) const {
    return of_particle(number < optim_.population ? kPoints : kBests, number % optim_.population);
  }

  Client client_;
  OptimizerConfig optim_;
  Index size_;
  Restarts restarts_;
  std::optional<SwarmScores> scores_;
  std::array<WeightRef, kArrays> arrays_;
  std::uint32_t generation_ = 0;
  bool starts_sound_;
};

}  // namespace

std::unique_ptr<DevicePopulation> gpu_swarm(const Client& client, const SearchSetup& setup) {
  return std::make_unique<GpuSwarm>(client, setup);
}

}  // namespace shoal
