#include "backend/gpu/nets/arena.h"
#include "backend/gpu/nets/fused_source.h"
#include "backend/gpu/nets/launch_budget.h"
#include "backend/gpu/nets/orders.h"
#include "base/random.h"
#include "nn/net_spec.h"
#include "support/gpus.h"
#include "support/nvrtc.h"

namespace shoal::test {
namespace {

TEST(LaunchBudget, SettlesAtItsTimeFromEitherSideAndFollowsASlowdown) {
  for (const double guess : {1.0, 1e12}) {
    LaunchBudget budget(0.05, guess);
    for (const double rate : {1e9, 1e7, 1e10}) {
      double seconds = 0;
      for (int launch = 0; launch < 6; ++launch) {
        const Index work = 100 * budget.fits(100);
        seconds = 1e-4 + static_cast<double>(work) / rate;
        budget.measured(work, seconds);
        budget.measured(1, 1e-4);
      }
      EXPECT_NEAR(seconds, 0.05, 0.005) << rate;
    }
  }
}

class GpuArena : public EveryGpu {};
SHOAL_ON_EVERY_GPU(GpuArena);

TEST_P(GpuArena, RegionsKeepTheirValuesAsItGrowsAndAllRoomComesBack) {
  Arena arena(*gpu(), 8192);
  RandomStream random(1, Draw::bench);
  std::map<float, std::shared_ptr<Arena::Region>> regions;
  for (int turn = 0; turn < 400; ++turn) {
    const auto mark = static_cast<float>(random.bits() % 40);
    if (const auto& old = regions[mark]) {
      ASSERT_EQ(from_gpu(*gpu(), arena.data() + old->offset, old->size),
                std::vector(old->size, mark));
    }
    if (const auto& own = regions[mark] = arena.reserve(random.bits() % 500))
      gpu()->upload(arena.data() + own->offset, std::vector(own->size, mark).data(), 4 * own->size);
  }
  regions.clear();
  EXPECT_FALSE(arena.reserve(8193));
  EXPECT_TRUE(arena.reserve(8192));
}

class ReferenceWorkloads : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(, ReferenceWorkloads, testing::Values(75, 90));

TEST_P(ReferenceWorkloads, HaveFusedKernelsWithNoSpills) {
  if (!has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  for (const auto& [inputs, net] : {std::pair{24, "32:tanh,32:tanh"}, {10, "50:tanh"}}) {
    const auto source =
        fused_source(Architecture::make(inputs, parse_net(net), {Head{}}), 48 << 10);
    ASSERT_TRUE(source);
    auto kernels = compile_with_nvrtc(source->steps(), GetParam());
    kernels.merge(compile_with_nvrtc(source->gradients(), GetParam()));
    EXPECT_EQ(kernels.size(), 3);
    for (const auto& [name, use] : kernels) {
      EXPECT_EQ(use.spilled_bytes + use.stack_bytes, 0) << name << " of " << net;
      EXPECT_LE(use.registers, 128)
          << name << " of " << net << ": four groups must fit a multiprocessor";
    }
  }
}

TEST(CommonKernels, SpillNoRegister) {
  if (!has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  for (const int capability : {80, 90}) {
    const auto kernels = compile_with_nvrtc(parts_source(), capability);
    EXPECT_TRUE(kernels.contains("end_steps") && kernels.contains("make_mixing_rows"));
    for (const auto& [name, use] : kernels)
      EXPECT_EQ(use.spilled_bytes, 0) << name << " for sm_" << capability;
  }
}

}  // namespace
}  // namespace shoal::test
