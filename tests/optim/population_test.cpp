#include "optim/population.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <gmock/gmock.h>

#include "base/hash.h"
#include "base/random.h"
#include "optim/restarts.h"
#include "support/landscapes.h"
#include "support/property.h"

namespace shoal::test {
namespace {

constexpr double kNoLoss = std::numeric_limits<double>::quiet_NaN();
constexpr double kEndless = std::numeric_limits<double>::infinity();

class EveryPopulation : public testing::TestWithParam<Optimizer> {
 protected:
  double search(const SearchSpace& space, Index generations, const Landscape& loss) {
    return least_found(*make_population(optim, space, 1, pool), std::ssize(space.start),
                       generations, loss);
  }

  ThreadPool pool{1};
  OptimizerConfig optim{.optimizer = GetParam(), .population = 21};
};

INSTANTIATE_TEST_SUITE_P(Solve, EveryPopulation,
                         testing::Values(Optimizer::pso, Optimizer::ga, Optimizer::pgpe,
                                         Optimizer::snes, Optimizer::cmaes, Optimizer::nelder_mead),
                         [](const auto& info) { return fold(kOptimizers[info.param]); });

TEST_P(EveryPopulation, FindsTheBottomOfABowl) {
  EXPECT_LT(search(plain_space(6), 250, sphere), 1e-5);
  EXPECT_LT(search(plain_space(1), 100, sphere), 1e-5);
}

TEST_P(EveryPopulation, SearchesInUnitsOfTheScales) {
  SearchSpace space = plain_space(3);
  space.scales = {1024, 1, 1.0F / 1024};
  const auto stretched = [](std::span<const float> x) {
    return sphere(std::vector{x[0] / 1024, x[1], x[2] * 1024});
  };
  EXPECT_EQ(search(space, 10, stretched), search(plain_space(3), 10, sphere));
}

TEST_P(EveryPopulation, WorksWithAnyPopulation) {
  for (const Index size : {2, 3, 4, 5, 100}) {
    optim.population = size;
    Index asked = 0;
    const auto counted = [&](std::span<const float> x) {
      ++asked;
      return sphere(x);
    };
    EXPECT_LT(search(plain_space(3), 100, counted), size == 2 ? 1 : 0.3) << size;
    EXPECT_NEAR(asked, 100 * size, 100) << size;
  }
}

TEST_P(EveryPopulation, AsksTheSameOnAnyThreadsAndOtherwiseForAnotherSeed) {
  const auto digest = [&](int threads, std::uint64_t seed, Index weights) {
    ThreadPool own(threads);
    std::uint64_t hash = 0;
    least_found(
        *make_population(optim, plain_space(weights), seed, own), weights, 3,
        [&](std::span<const float> x) {
          hash = hash_bytes({reinterpret_cast<const char*>(x.data()), x.size_bytes()}, hash);
          return sphere(x.first(10));
        });
    return hash;
  };
  optim.population = 200;
  for (const Index weights : {100, 1000}) EXPECT_EQ(digest(1, 1, weights), digest(3, 1, weights));
  if (GetParam() == Optimizer::nelder_mead) return;  // Only its restarts are random.
  EXPECT_NE(digest(1, 1, 10), digest(1, 2, 10));
}

TEST_P(EveryPopulation, ImprovesOnATrainedStart) {
  SearchSpace space = plain_space(8);
  std::ranges::fill(space.start, 1.001F);
  space.start_is_trained = true;
  EXPECT_LT(search(space, 60, sphere), sphere(space.start) / 4);
}

TEST_P(EveryPopulation, DescendsAStaircase) {
  EXPECT_EQ(search(plain_space(4), 100, [](auto x) { return std::floor(2 * sphere(x)); }), 0);
}

TEST_P(EveryPopulation, LeavesAPlateauAroundTheStart) {
  const auto well = [](auto x) { return std::min(0.25, std::pow(x[0] - 2.0, 2)); };
  EXPECT_LT(search(plain_space(1), 100, well), 0.01);
}

TEST_P(EveryPopulation, LooksFartherOnceItHasStalled) {
  SearchSpace space = plain_space(4);
  space.start_is_trained = true;
  EXPECT_EQ(search(space, 1000, moated), 0);
}

TEST(Restarts, LeaveASearchAloneWhileItGainsAtAnyScaleOrOffset) {
  const auto first_restart = [](const auto& loss_at) {
    Restarts restarts(plain_space(1), 1);
    int generation = 1;
    while (generation < 2000 && !restarts.is_due(loss_at(generation))) ++generation;
    return generation;
  };
  EXPECT_EQ(first_restart([](int g) { return std::pow(0.9, g); }), 2000);
  EXPECT_EQ(first_restart([](int g) { return 1e9 + 1.0 / std::sqrt(g); }), 2000);
  EXPECT_EQ(first_restart([](int g) { return -g; }), 2000);
  EXPECT_EQ(first_restart([](int) { return 7; }), 101);
  EXPECT_EQ(first_restart([](int g) { return std::max(400 - g, 100); }), 600);
  EXPECT_EQ(first_restart([](int) { return kNoLoss; }), 100);
}

TEST_P(EveryPopulation, IsNotMisledByLossesThatDrift) {
  SearchSpace space = plain_space(4);
  space.losses_drift = true;
  const auto population = make_population(optim, space, 1, pool);
  double least = kEndless;
  // Whatever was scored earlier looks better than anything new.
  for (Index generation = 0, calls = 0; generation < 120; ++calls) {
    const std::span<const float> asked = population->ask();
    std::vector<double> losses;
    for (std::size_t first = 0; first < asked.size(); first += 4) {
      least = std::min(least, sphere(asked.subspan(first, 4)));
      losses.push_back(sphere(asked.subspan(first, 4)) + 10 * static_cast<double>(calls));
    }
    if (population->tell(losses)) ++generation;
  }
  EXPECT_LT(least, 0.01);
}

TEST_P(EveryPopulation, RanksInvalidLossesLastAndOutlivesGenerationsOfThem) {
  for (const double invalid : {kNoLoss, kEndless, -kEndless}) {
    for (const bool drifts : {false, true}) {
      SearchSpace space = plain_space(3);
      space.losses_drift = drifts;
      const auto population = make_population(optim, space, 1, pool);
      const auto fenced = [&](auto x) { return x[0] < -0.1 || x[1] > 1.2 ? invalid : sphere(x); };
      least_found(*population, 3, 2, [&](auto) { return invalid; });
      least_found(*population, 3, 3, fenced);
      least_found(*population, 3, 10, [&](auto) { return invalid; });
      EXPECT_LT(least_found(*population, 3, 80, fenced), 0.01) << invalid << " " << drifts;
    }
  }
}

TEST_P(EveryPopulation, AsksOnlyForFiniteWeightsOnASlopeWithNoEnd) {
  optim.population = 8;
  optim.rate = optim.solver.sigma = optim.solver.inertia = optim.solver.c2 = 1e38F;
  optim.solver.first_step = optim.solver.max_velocity = 1e38F;
  bool finite = true;
  search(plain_space(2), 400, [&](std::span<const float> x) {
    finite = finite && std::isfinite(x[0]) && std::isfinite(x[1]);
    return x[0];
  });
  EXPECT_TRUE(finite);
}

TEST_P(EveryPopulation, BeginsAtTheStartAndHoldsWeightsWhateverItIsTold) {
  for_all([&](std::uint64_t seed, bool trained, bool drifts) {
    const Index weights = *rc::gen::inRange(1, 12);
    optim.population = *rc::gen::inRange(2, 12);
    RandomStream random(seed, Draw::bench);
    SearchSpace space{{}, {}, trained, drifts};
    for (Index i = 0; i < weights; ++i) {
      space.start.push_back(static_cast<float>(random.normal()));
      space.scales.push_back(static_cast<float>(random.bits() % 3));
    }
    const auto population = make_population(optim, space, seed, pool);
    RC_ASSERT(std::ranges::equal(population->ask().first(weights), space.start));
    bool sound = true;
    least_found(*population, weights, 8, [&](std::span<const float> x) {
      for (Index i = 0; i < weights; ++i)
        sound = sound && std::isfinite(x[i]) && (space.scales[i] > 0 || x[i] == space.start[i]);
      return std::array{kNoLoss, kEndless, 0.0, 1e308, -1e308, random.normal()}[random.bits() % 6];
    });
    RC_ASSERT(sound);
  });
}

double least_by(Optimizer optimizer, Index weights, Index generations, const Landscape& loss) {
  ThreadPool pool(1);
  const OptimizerConfig optim{.optimizer = optimizer, .population = 21};
  return least_found(*make_population(optim, plain_space(weights), 1, pool), weights, generations,
                     loss);
}

TEST(Strategies, OnlyAFullMatrixLearnsATurnedValley) {
  EXPECT_LT(least_by(Optimizer::snes, 8, 250, ellipsoid), 1e-6);
  EXPECT_GT(least_by(Optimizer::snes, 8, 250, turned_ellipsoid), 1e-3);
  EXPECT_LT(least_by(Optimizer::cmaes, 8, 250, turned_ellipsoid), 1e-6);
  EXPECT_LT(least_by(Optimizer::cmaes, 6, 300, rosenbrock), 1e-6);
}

TEST(Strategies, SeparableCmaLearnsTheAxesOfManyWeights) {
  const auto narrow = [](auto x) { return sphere(x) + 1e4 * sphere(x.first(3)); };
  EXPECT_LT(least_by(Optimizer::cmaes, 250, 1200, narrow), 0.1);
}

TEST(NelderMead, FollowsRosenbrocksValley) {
  EXPECT_LT(least_by(Optimizer::nelder_mead, 4, 80, rosenbrock), 1e-8);
}

TEST(NelderMead, RestartsOutOfADimple) {
  const auto dimpled = [](auto x) { return std::min(sphere(x), 0.9 + 9 * std::abs(x[0])); };
  EXPECT_LT(least_by(Optimizer::nelder_mead, 1, 100, dimpled), 1e-8);
}

TEST(NelderMead, AsksForItsFirstStepsInPortions) {
  ThreadPool pool(1);
  const OptimizerConfig optim{
      .optimizer = Optimizer::nelder_mead, .population = 2, .solver = {.first_step = 10}};
  const auto simplex = make_population(optim, {{1, 2, 3}, {0.5, 2, 4}}, 1, pool);
  EXPECT_TRUE(std::ranges::equal(simplex->ask(), std::array{1, 2, 3, 11, 2, 3}));
  EXPECT_TRUE(simplex->tell(std::array{1.0, 2.0}));
  EXPECT_TRUE(std::ranges::equal(simplex->ask(), std::array{1, 12, 3, 1, 2, 13}));
}

TEST(NelderMead, RefusesASimplexThatCannotFit) {
  EXPECT_THAT([] { least_by(Optimizer::nelder_mead, 1'000'000, 1, sphere); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("needs 4000.0 GB")));
}

}  // namespace
}  // namespace shoal::test
