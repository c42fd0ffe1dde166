#include <algorithm>
#include <cmath>

#include "optim/async_swarm.h"
#include "optim/population.h"
#include "support/landscapes.h"
#include "support/property.h"

namespace shoal::test {
namespace {

TEST(Swarm, KeepsItsBoundsInPlainWeightUnits) {
  for_all([](std::uint64_t seed) {
    constexpr Index kParticles = 4;
    const OptimizerConfig optim{
        .optimizer = Optimizer::pso,
        .population = kParticles,
        .solver = {.inertia = 2, .max_velocity = 0.3F, .max_position = 0.7F}};
    ThreadPool pool(1);
    const auto swarm = make_population(optim, {{0.1F, -5, 9}, {0.3F, 7, 0}}, seed, pool);
    std::vector<float> seen;
    least_found(*swarm, 3, 20, [&](std::span<const float> x) {
      seen.insert(seen.end(), x.begin(), x.end());
      return sphere(x);
    });
    float fastest = 0;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      RC_ASSERT((i % 3 == 2 ? seen[i] == 9 : std::abs(seen[i]) <= 0.7F));
      if (i >= 3 * kParticles)
        fastest = std::max(fastest, std::abs(seen[i] - seen[i - 3 * kParticles]));
    }
    RC_ASSERT(std::abs(fastest - 0.3F) < 1e-5F);
  });
}

TEST(Swarm, InARingNewsTravelsOnlyToNeighbours) {
  for (const Topology topology : {Topology::global, Topology::ring}) {
    ThreadPool pool(1);
    const OptimizerConfig optim{
        .optimizer = Optimizer::pso, .population = 6, .solver = {.topology = topology}};
    const auto swarm = make_population(optim, plain_space(1), 1, pool);
    const std::vector<float> before(swarm->ask().begin(), swarm->ask().end());
    swarm->tell(std::array<double, 6>{0, 1, 1, 1, 1, 1});
    for (Index i = 0; i < 6; ++i) {
      const bool hears = topology == Topology::global ? i != 0 : i == 1 || i == 5;
      EXPECT_EQ(swarm->ask()[i] != before[i], hears) << i;
    }
  }
}

TEST(AsyncSwarm, FollowsALeaderAtOnceAndItsImprovementsToo) {
  const OptimizerConfig optim{.optimizer = Optimizer::pso,
                              .population = 2,
                              .solver = {.inertia = 0.5F, .c1 = 0, .max_velocity = 10}};
  AsyncSwarm swarm(optim, plain_space(1), 1);
  const AsyncSwarm::Trial held = swarm.ask();
  swarm.tell(swarm.ask(), 6);
  swarm.tell(held, 5);
  swarm.tell(swarm.ask(), 4);
  swarm.tell(swarm.ask(), 9);
  const AsyncSwarm::Trial improved = swarm.ask();
  const float leader = improved.weights[0];
  swarm.tell(improved, 3);
  swarm.tell(swarm.ask(), 9);

  // The leader is never scored again, and the other particle does not wait for it.
  EXPECT_EQ(swarm.ask().particle, improved.particle);
  for (int move = 0; move < 100; ++move) swarm.tell(swarm.ask(), 9);
  EXPECT_NE(leader, 0);
  EXPECT_NEAR(swarm.ask().weights[0], leader, 1e-6);
}

TEST(AsyncSwarm, RestartsOutOfADimpleWhileTrialsAreOpen) {
  AsyncSwarm swarm({.optimizer = Optimizer::pso, .population = 8}, plain_space(2), 1);
  std::vector<double> least(4, 9);
  ThreadPool(4).for_each(4, [&](Index thread) {
    for (Index move = 0; move < 5000; ++move) {
      const AsyncSwarm::Trial trial = swarm.ask();
      const double loss = moated(trial.weights);
      least[thread] = std::min(least[thread], loss);
      swarm.tell(trial, loss);
    }
  });
  EXPECT_LT(std::ranges::min(least), 0.5);
}

TEST(AsyncSwarm, FindsTheBottomOfABowlFromManyThreads) {
  for (const Topology topology : {Topology::global, Topology::ring}) {
    constexpr Index kThreads = 4;
    constexpr Index kParticles = 40;
    const OptimizerConfig optim{
        .optimizer = Optimizer::pso, .population = kParticles, .solver = {.topology = topology}};
    AsyncSwarm swarm(optim, plain_space(3), 1);
    std::vector<double> least(kThreads, 9);
    ThreadPool(kThreads).for_each(kThreads, [&](Index thread) {
      for (Index move = 0; move < 3000; ++move) {
        const AsyncSwarm::Trial trial = swarm.ask();
        const double loss = sphere(trial.weights);
        least[thread] = std::min(least[thread], loss);
        swarm.tell(trial, move % 7 == 0 ? std::nan("") : loss);
      }
    });
    EXPECT_LT(std::ranges::max(least), 1e-4);
  }
}

}  // namespace
}  // namespace shoal::test
