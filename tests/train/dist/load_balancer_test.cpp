// Fleets on simulated workers, by a simulated clock.

#include "train/dist/load_balancer.h"

#include <numeric>

#include <gmock/gmock.h>

#include "base/random.h"

namespace shoal::test {
namespace {

struct SimulatedWorker {
  double net_speed;  ///< Of each of its slots.
  Index slots = 1;
  double slowed_to = 1;  ///< From halfway on.
};

struct Simulation {
  double over_ideal;
  Index moves;
};

/// Workers report every hundredth of a second, and a preempted net comes back at the next such
/// time.
Simulation simulate(const std::vector<SimulatedWorker>& workers, const std::vector<double>& works) {
  constexpr double kTick = 0.001;
  double total = 0;
  double speed = 0;
  double later_speed = 0;
  LoadBalancer balancer;
  for (Index i = 0; i < std::ssize(works); ++i) {
    balancer.add(i, works[i], false);
    total += works[i];
  }
  for (Index i = 0; i < std::ssize(workers); ++i) {
    balancer.open_worker(i, {workers[i].slots, true, workers[i].slots > 8});
    speed += workers[i].net_speed * static_cast<double>(workers[i].slots);
    later_speed +=
        workers[i].net_speed * static_cast<double>(workers[i].slots) * workers[i].slowed_to;
  }
  const double halfway = total / speed / 2;
  std::vector<std::vector<Index>> placed(workers.size());
  std::vector<double> done(works.size());
  std::vector<double> told(works.size());
  std::set<Index> recalled;
  Index left = std::ssize(works);
  Index moves = 0;
  double now = 0;
  for (Index tick = 1; left > 0 && now < 100 * halfway; ++tick) {
    for (const LoadBalancer::Order& order : balancer.assign(now)) {
      if (order.preempts) recalled.insert(order.net);
      if (!order.preempts) placed[order.worker].push_back(order.net);
      moves += order.preempts ? 1 : 0;
    }
    now += kTick;
    for (Index worker = 0; worker < std::ssize(workers); ++worker) {
      Index place = 0;
      std::erase_if(placed[worker], [&](Index net) {
        if (place++ < workers[worker].slots)
          done[net] +=
              kTick * workers[worker].net_speed * (now > halfway ? workers[worker].slowed_to : 1);
        const bool ends = done[net] >= works[net];
        if (!ends && tick % 10 != 0) return false;
        if (done[net] > told[net])
          balancer.report(net, done[net] - std::exchange(told[net], done[net]),
                          std::min(1.0, done[net] / works[net]), now);
        if (!ends && recalled.erase(net) == 0) return false;
        ends ? balancer.remove(net, now) : balancer.requeue(net, now);
        left -= ends ? 1 : 0;
        return true;
      });
    }
  }
  return {now / (halfway + total / 2 / later_speed), moves};
}

/// So many nets of random lengths that take `sum` together.
std::vector<double> random_works(Index count, double sum, std::uint64_t seed) {
  RandomStream random(seed, Draw::bench);
  std::vector<double> works(count);
  for (double& work : works) work = std::exp(random.normal() * 0.7);
  const double scale = sum / std::accumulate(works.begin(), works.end(), 0.0);
  for (double& work : works) work *= scale;
  return works;
}

TEST(Balancing, SpeedsOf1To4To20EndWithinATenthOfTheIdealWhicheverSlowsDown) {
  for (int seed = 0; seed < 8; ++seed) {
    for (const Index nets : {30, 200}) {
      std::vector<SimulatedWorker> workers{{1}, {4}, {20}};
      if (seed % 4 < 3) workers[seed % 4].slowed_to = 0.1;
      EXPECT_LT(simulate(workers, random_works(nets, 100, seed)).over_ideal, 1.1)
          << nets << " nets, seed " << seed;
    }
  }
}

TEST(Balancing, AGiantThatLandsOnTheSlowestWorkerIsMovedAtOnce) {
  std::vector<double> works = random_works(100, 40, 1);
  works.push_back(60);
  EXPECT_LT(simulate({{1}, {4}, {20}}, works).over_ideal, 1.1);
}

TEST(Balancing, AWideWorkerOfSlowSlotsHandsItsLastNetsToTheCores) {
  EXPECT_LT(simulate({{5, 4}, {0.5, 100}}, random_works(600, 400, 2)).over_ideal, 1.1);
}

TEST(Balancing, AGpuThatAddsNextToNothingGivesItsNetsBackOnce) {
  const Simulation found = simulate({{10, 2}, {0.005, 32}}, random_works(100, 100, 2));
  EXPECT_LT(found.over_ideal, 1.1);
  EXPECT_THAT(found.moves, testing::AllOf(testing::Ge(32), testing::Lt(40)));
}

TEST(Balancing, TheCoresLeaveAllToAFarFasterCardUntilItSlowsOrFails) {
  for (const bool fails : {false, true}) {
    LoadBalancer balancer;
    balancer.open_worker(0, {1});
    balancer.add(0, 1e6, false);
    balancer.assign(0);
    balancer.open_worker(1, {100, true, true});
    balancer.add(1, 1e6, false);
    balancer.assign(0);
    balancer.report(0, 10, 0, 1);
    balancer.report(1, 40, 0, 1);
    const LoadBalancer::Order order = balancer.assign(1).at(0);
    EXPECT_TRUE(order.net == 0 && order.preempts);
    balancer.requeue(0, 1);
    EXPECT_EQ(balancer.assign(1).at(0).worker, 1);

    fails ? balancer.close_worker(1) : balancer.report(1, 1, 0, 2);
    balancer.add(2, 1e6, false);
    EXPECT_THAT(balancer.assign(2), testing::Contains(testing::FieldsAre(2, 0, false))) << fails;
  }
}

TEST(Balancing, AWorkerThatStallsLosesItsNets) {
  EXPECT_LT(simulate({{10}, {10, 1, 1e-9}}, random_works(60, 100, 3)).over_ideal, 1.1);
}

TEST(Balancing, EqualWorkersMoveNextToNothing) {
  EXPECT_LE(simulate({{5}, {5}, {5}, {5}}, random_works(100, 100, 4)).moves, 4);
}

TEST(Balancing, NetsGoLongestFirstAndSpreadOverEqualWorkers) {
  LoadBalancer balancer;
  balancer.open_worker(0, {4});
  balancer.open_worker(1, {4, false});
  for (const Index net : {2, 4, 1, 3}) balancer.add(net, static_cast<double>(net), false);
  std::vector<std::pair<Index, Index>> given;
  for (const LoadBalancer::Order& order : balancer.assign(0))
    given.emplace_back(order.net, order.worker);
  EXPECT_EQ(given, (decltype(given){{4, 0}, {3, 1}, {2, 0}, {1, 1}}));
}

TEST(Balancing, ANetThatCannotTravelWaitsForALocalWorker) {
  LoadBalancer balancer;
  balancer.open_worker(1, {4, false});
  balancer.add(7, 1, true);
  EXPECT_TRUE(balancer.assign(0).empty());
  balancer.open_worker(0, {1});
  EXPECT_EQ(balancer.assign(1).at(0).worker, 0);
}

}  // namespace
}  // namespace shoal::test
