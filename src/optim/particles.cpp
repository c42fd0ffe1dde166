#include "optim/particles.h"

#include <array>

#include "optim/methods.h"
#include "optim/noise.h"

namespace shoal {

Particles::Particles(const OptimizerConfig& optim, const SearchSpace& space, std::uint64_t seed,
                     Index spare)
    : constants_(optim.solver),
      seed_(seed),
      sigma_(first_sigma(optim, space, 0.7F)),
      candidates_(space, optim.population + spare, constants_.max_position),
      points_(optim.population, candidates_.dimensions()),
      velocities_(optim.population, candidates_.dimensions()),
      moves_(optim.population) {
  const float speed = constants_.max_velocity;
  const float bound = constants_.max_position;
  for (Index i = 0; i < candidates_.dimensions(); ++i) {
    fastest_.push_back(speed > 0 ? candidates_.length(i, speed) : std::max(0.35F, sigma_ / 2));
    lowest_.push_back(bound > 0 ? candidates_.coordinate(i, -bound) : -kFarthest);
    highest_.push_back(bound > 0 ? candidates_.coordinate(i, bound) : kFarthest);
  }
  candidates_.place(0, points_[0]);
  for (Index particle = 1; particle < size(); ++particle) scatter(particle, points_[0]);
}

void Particles::put(Index particle, std::span<const float> weights, std::span<const float> velocity,
                    Index moves) {
  candidates_.for_each_free([&](Index i, Index weight) {
    points_[particle][i] = candidates_.coordinate(i, weights[weight]);
    velocities_[particle][i] = candidates_.length(i, velocity[weight]);
  });
  moves_[particle] = moves;
}

Index Particles::get(Index particle, std::span<float> weights, std::span<float> velocity) const {
  std::ranges::copy(candidates_[particle], weights.begin());
  candidates_.for_each_free([&](Index i, Index weight) {
    velocity[weight] = velocities_[particle][i] * candidates_.scale(i);
  });
  return moves_[particle];
}

void Particles::serialize(Archive& archive) {
  archive(points_, velocities_, moves_);
  for (Index i = 0; archive.reads() && i < size(); ++i) candidates_.place(i, points_[i]);
}

void Particles::scatter(Index particle, std::span<const float> around) {
  const std::span<float> x = points_[particle];
  Noise(seed_, moves_[particle]++, particle).normal(x);
  for (Index i = 0; i < std::ssize(x); ++i)
    x[i] = confine(around[i] + sigma_ * x[i], lowest_[i], highest_[i]);
  candidates_.place(particle, x);
}

void Particles::move(Index particle, const ParticleBest& own, const ParticleBest& guide) {
  if (guide.loss == kInvalidLoss) return scatter(particle, own.point);
  const std::span<float> x = points_[particle];
  const std::span<float> v = velocities_[particle];
  const float inertia = constants_.inertia;
  const float c1 = own.loss == kInvalidLoss ? 0 : constants_.c1;
  const float c2 = constants_.c2;

  constexpr Index kBlock = 256;
  std::array<float, 2 * kBlock> random;
  std::array<float, kBlock> step;
  Noise noise(seed_, moves_[particle]++, particle);
  for (Index first = 0; first < std::ssize(x); first += kBlock) {
    const Index count = std::min(kBlock, std::ssize(x) - first);
    noise.uniform(std::span(random).first(2 * count));
    for (Index k = 0, i = first; k < count; ++k, ++i) {
      const float pull =
          c1 * random[k] * (own.point[i] - x[i]) + c2 * random[count + k] * (guide.point[i] - x[i]);
      step[k] = confine(inertia * v[i] + pull, -fastest_[i], fastest_[i]);
    }
    for (Index k = 0, i = first; k < count; ++k, ++i) {
      const float to = confine(x[i] + step[k], lowest_[i], highest_[i]);
      v[i] = to - x[i];  // A wall takes the speed away.
      x[i] = to;
    }
  }
  candidates_.place(particle, x);
}

}  // namespace shoal
