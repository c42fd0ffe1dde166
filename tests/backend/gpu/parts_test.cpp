#include "backend/gpu/nets/arena.h"
#include "backend/gpu/nets/fused_source.h"
#include "backend/gpu/nets/known_arrays.h"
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

TEST_P(GpuArena, ThreadsGetRegionsThatDoNotOverlapAndGiveAllRoomBack) {
  constexpr Index kFloats = Index{1} << 20;
  Arena arena(*gpu(), kFloats);
  std::vector<std::shared_ptr<Arena::Region>> regions(4000);
  ThreadPool pool(4);
  for (int turn = 0; turn < 3; ++turn) {
    // Together they need nearly all the room, so none may stay with a thread that does not use it.
    pool.for_each(std::ssize(regions), [&](Index i) {
      regions[i].reset();
      regions[i] = arena.reserve(16 * (1 + i % 31));
    });
    std::erase(regions, nullptr);
    EXPECT_GT(regions.size(), 3600);
    std::ranges::sort(regions, {}, &Arena::Region::offset);
    for (std::size_t i = 1; i < regions.size(); ++i)
      ASSERT_LE(regions[i - 1]->offset + regions[i - 1]->size, regions[i]->offset);
  }
  regions.clear();
  EXPECT_TRUE(arena.reserve(kFloats));
}

TEST_P(GpuArena, KnownArraysKeepToTheirLimitAndKeepTheLatest) {
  Arena arena(*gpu(), 1 << 16);
  KnownArrays known(1600);
  for (std::uint64_t i = 0; i < 1000; ++i) {
    known.add({i, i}, arena.reserve(16));
    ASSERT_TRUE(known.find({i, i})) << i;
  }
  std::vector<std::uint64_t> kept;
  for (std::uint64_t i = 0; i < 1000; ++i) {
    if (known.find({i, i})) kept.push_back(i);
  }
  ASSERT_EQ(kept.size(), 100);
  EXPECT_GE(kept.front(), 800);
  known.forget_all();
  EXPECT_TRUE(arena.reserve(1 << 16));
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
