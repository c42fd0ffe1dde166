#include <cmath>

#include "backend/gpu/nets/orders.h"
#include "support/gpu_nets.h"
#include "support/nvrtc.h"
#include "support/posing_gpu.h"

namespace shoal::test {
namespace {

class GpuEvolutions : public EveryGpuDevice {
 protected:
  static constexpr std::array kMethods{Optimizer::ga, Optimizer::pgpe, Optimizer::snes};
  using Search = std::unique_ptr<DevicePopulation>;

  Search search_on(Device& device, const Problem& net, Optimizer method, bool drifts = false) {
    SearchSpace space{.start = net.floats(), .scales = {}, .losses_drift = drifts};
    space.scales.assign(space.start.size(), 0.5F);
    space.scales[2] = space.scales[5] = 0;
    return device.population(net.arch, {{.optimizer = method, .population = 5}, space, 3, pool});
  }

  static std::vector<float> candidates_of(DevicePopulation& search) {
    std::vector<float> all;
    for (Index count = search.ask(), i = 0; i < count; ++i) {
      const std::vector<float> own = search.candidate(i)->read();
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }

  static testing::AssertionResult ask_alike(DevicePopulation& ours, DevicePopulation& theirs) {
    const std::vector<float> expected = candidates_of(theirs);
    return near(candidates_of(ours), {expected.begin(), expected.end()}, 1e-5);
  }

  /// Plain losses, a plateau, none that is valid, and a centre that beats all others.
  const std::vector<Vector> generations{{3, 1, 4, 2, 5},     {2, 2, 2, 2, 2},
                                        {2, NAN, 0.5, 3, 1}, {NAN, NAN, NAN, NAN, NAN},
                                        {1, 7, 7, 7, 7},     {4, 3, 0.2, 0.1, 9}};
  Problem problem{6, "9:tanh,5:gelu", {Head{}, Head{Loss::cross_entropy, 3}}, 3};
};
SHOAL_ON_EVERY_GPU(GpuEvolutions);

TEST_P(GpuEvolutions, SmallPopulationsTakeTheStepOfTheCpu) {
  const Problem tiny{3, "1:tanh", {Head{}}, 3};
  for (const Optimizer method : kMethods) {
    const Search ours = search_on(device(Path::fused), tiny, method);
    const Search theirs = search_on(cpu, tiny, method);
    for (const Search* search : {&ours, &theirs}) {
      (*search)->ask();
      (*search)->tell(generations.front());
      (*search)->ask();
    }
    const std::vector<float> expected = theirs->candidate(4)->read();
    EXPECT_TRUE(near(ours->candidate(4)->read(), {expected.begin(), expected.end()}, 1e-5))
        << kOptimizers[method];
  }
}

TEST_P(GpuEvolutions, TheyFollowTheCpuThroughEveryKindOfGeneration) {
  const Problem wide{30, "17:tanh", {Head{}}, 3};  // Two blocks of noise, and an odd rest.
  for (const Optimizer method : kMethods) {
    for (const bool drifts : {false, true}) {
      SCOPED_TRACE(fmt::format("{}, drifts {}", kOptimizers[method], drifts));
      const Search ours = search_on(device(Path::fused), wide, method, drifts);
      const Search theirs = search_on(cpu, wide, method, drifts);
      for (const Vector& losses : generations) {
        ASSERT_TRUE(ask_alike(*ours, *theirs));
        for (const Search* search : {&ours, &theirs}) {
          (*search)->tell(losses);
          if (&losses == &generations[2]) (*search)->adopt(wide.floats(), 0);
        }
      }
      EXPECT_TRUE(ask_alike(*ours, *theirs));
    }
  }
}

TEST_P(GpuEvolutions, AStalledSearchBeginsAgainAsOnTheCpu) {
  for (const Optimizer method : kMethods) {
    const Search ours = search_on(device(Path::fused), problem, method);
    const Search theirs = search_on(cpu, problem, method);
    for (const Search* search : {&ours, &theirs}) {
      for (int generation = 0; generation < 103; ++generation) {
        (*search)->ask();
        (*search)->tell(generations.front());
      }
    }
    EXPECT_TRUE(ask_alike(*ours, *theirs)) << kOptimizers[method];
  }
}

TEST_P(GpuEvolutions, EitherDeviceGoesOnFromASavedState) {
  GpuDevice& own = device(Path::fused);
  for (const Optimizer method : kMethods) {
    for (const bool drifts : {false, true}) {
      SCOPED_TRACE(fmt::format("{}, drifts {}", kOptimizers[method], drifts));
      const Search unbroken = search_on(own, problem, method, drifts);
      Search resumed = search_on(own, problem, method, drifts);
      Search moved = search_on(cpu, problem, method, drifts);
      const auto reopen = [&](Search& search, Device& device) {
        const std::string state = pack(*search);
        search = search_on(device, problem, method, drifts);
        unpack(state, *search);
      };
      for (const Vector& losses : generations) {
        reopen(resumed, own);
        reopen(moved, own);
        ASSERT_EQ(candidates_of(*resumed), candidates_of(*unbroken));
        ASSERT_TRUE(ask_alike(*moved, *unbroken));
        reopen(resumed, own);  // In the middle of a generation.
        reopen(moved, cpu);
        for (DevicePopulation* search : {unbroken.get(), resumed.get(), moved.get()}) {
          search->ask();
          search->tell(losses);
        }
      }
    }
  }
}

TEST_P(GpuEvolutions, AGenerationSendsUpLessThanOneCandidateUnlessTheCardLacksRoom) {
  const Problem wide{100, "20:tanh", {Head{}}, 3};
  const auto rows = wide.source();
  const auto counted = std::make_shared<PosingGpu>(gpu());
  for (const bool has_room : {true, false}) {
    GpuLimits room = limits(Path::layered);
    room.launch_seconds = 1e6;
    if (!has_room) room.states = 20 * wide.arch.weights();
    GpuDevice own(counted, room, pool);
    const auto held = own.hold(wide.arch, rows);
    for (const Optimizer method : kMethods) {
      const Search search = search_on(own, wide, method);
      for (int generation = 0; generation < 2; ++generation) {
        counted->uploaded_bytes = counted->downloads = 0;
        search->tell(search->score(0, search->ask(), rows));
      }
      EXPECT_EQ(counted->uploaded_bytes < 4 * wide.arch.weights(), has_room) << kOptimizers[method];
      EXPECT_EQ(counted->downloads, 1);
      const Vector losses = search->score(0, search->ask(), rows);
      const std::vector<float> last = search->candidate(4)->read();
      EXPECT_NEAR(losses[4], reference_loss(wide.arch, {last.begin(), last.end()}, wide.rows),
                  1e-4);
    }
  }
}

TEST(SearchKernel, SpillsNoRegister) {
  if (!has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  for (const int capability : {80, 90}) {
    const KernelUse use = compile_with_nvrtc(search_source(), capability).at("search");
    EXPECT_EQ(use.spilled_bytes + use.stack_bytes, 0) << capability;
  }
}

}  // namespace
}  // namespace shoal::test
