#include <algorithm>
#include <cmath>

#include "support/gpu_nets.h"

namespace shoal::test {
namespace {

class GpuSwarms : public EveryGpuDevice {
 protected:
  GpuSwarms() {
    space.start = problem.floats();
    space.scales.assign(space.start.size(), 0.5F);
    space.scales[2] = 0;
  }

  static std::vector<Vector> points(DevicePopulation& swarm, Index count) {
    std::vector<Vector> all;
    for (Index i = 0; i < count; ++i) {
      const std::vector<float> point = swarm.candidate(i)->read();
      all.emplace_back(point.begin(), point.end());
    }
    return all;
  }

  Problem problem{6, "9:tanh,5:gelu", {Head{}, Head{Loss::cross_entropy, 3}}, 3};
  OptimizerConfig optim{.optimizer = Optimizer::pso, .population = 4};
  SearchSpace space;
};
SHOAL_ON_EVERY_GPU(GpuSwarms);

TEST_P(GpuSwarms, SmallSwarmMovesPartOfTheWayToItsLeader) {
  optim.solver.c2 = 1;
  optim.solver.max_velocity = 100;
  const auto swarm = device(Path::fused).population(problem.arch, {optim, space, 1, pool});
  ASSERT_EQ(swarm->ask(), 4);
  const std::vector<Vector> before = points(*swarm, 4);
  EXPECT_EQ(before[0], problem.weights);
  EXPECT_NEAR(swarm->score(1, 3, problem.source())[1],
              reference_loss(problem.arch, before[2], problem.rows), 1e-5);

  swarm->tell(Vector{3, 2, 1, NAN});
  const std::vector<Vector> after = points(*swarm, swarm->ask());
  EXPECT_EQ(after[2], before[2]);
  Vector shares;
  for (const int particle : {0, 1, 3}) {
    EXPECT_EQ(after[particle][2], problem.weights[2]) << "it is held";
    for (std::size_t i = 3; i < before[0].size(); ++i)
      shares.push_back((after[particle][i] - before[particle][i]) /
                       (before[2][i] - before[particle][i]));
  }
  std::ranges::sort(shares);
  for (std::size_t i = 0; i < shares.size(); ++i)
    ASSERT_NEAR(shares[i], static_cast<double>(i) / static_cast<double>(shares.size()), 0.08);
}

TEST_P(GpuSwarms, ItKeepsWithinItsBoundsAndScattersWhileNoLossIsValid) {
  optim.solver.max_position = 0.75F;
  optim.solver.max_velocity = 0.01F;
  space.start[2] = 5;
  const auto swarm = device(Path::fused).population(problem.arch, {optim, space, 1, pool});
  Vector last = points(*swarm, swarm->ask()).back();
  for (const double loss : {NAN, NAN, 1.0F, 2.0F}) {
    swarm->tell(Vector(4, loss));
    const Vector point = points(*swarm, swarm->ask()).back();
    double farthest = 0;
    for (std::size_t i = 0; i < point.size(); ++i) {
      farthest = std::max(farthest, std::abs(point[i] - last[i]));
      EXPECT_TRUE(i == 2 ? point[i] == 5 : std::abs(point[i]) <= 0.75) << i;
    }
    EXPECT_TRUE(std::isnan(loss) ? farthest > 0.3 : std::abs(farthest - 0.01) < 1e-6) << farthest;
    last = point;
  }
}

}  // namespace
}  // namespace shoal::test
