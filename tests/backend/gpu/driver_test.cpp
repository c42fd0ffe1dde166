#include <cfenv>
#include <numeric>
#include <thread>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/gpu/driver/driven_gpu.h"
#include "backend/gpu/driver/staging.h"
#include "backend/gpu/registry.h"
#include "base/system.h"
#include "shoal/error.h"
#include "support/child.h"
#include "support/files.h"
#include "support/gpus.h"

namespace shoal::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class GpuDriver : public EveryGpu {
 protected:
  /// One source for most tests, since each takes seconds to build.
  [[nodiscard]] const Program& kernels() const { return kernels_on(*gpu()); }
  [[nodiscard]] const Program& kernels_on(Gpu& device) const {
    return device.program(fmt::format("#define ALL_LOCAL {}\n", all_local() * 4) + R"(
#define THREADS (2 * 4)
// KERNEL(not_one, 1)(GLOBAL int* x) {
KERNEL(add, THREADS)(GLOBAL int* to,  // A comment, with a * and a ).
                     GLOBAL const int* from, int count) {
  const int i = GROUP_X * THREADS + THREAD;
  if (i < count) to[i] += from ? from[i] : -1;
}

KERNEL(echo, 1)(int a, GLOBAL i64* out, u32 b, i64 c, float d, u64 e) {
  out[0] = a, out[1] = b, out[2] = c, out[3] = as_uint(d), out[4] = e >> 32, out[5] = MUL_HI(b, b);
}

KERNEL(place, 1)(GLOBAL int* out) {
  out[(GROUP_Z * GROUPS_Y + GROUP_Y) * GROUPS_X + GROUP_X] = 100 * GROUP_Z + 10 * GROUP_Y + GROUP_X;
}

#define LOCAL_BYTES_reverse ALL_LOCAL
KERNEL(reverse, 16)(GLOBAL int* x) {
  LOCAL_MEMORY(reverse, int, tile);
  const int step = ALL_LOCAL / 4 / 16;
  tile[THREAD * step + step - 1] = x[GROUP_X * 16 + THREAD];
  BARRIER();
  x[GROUP_X * 16 + THREAD] = tile[(15 - THREAD) * step + step - 1];
}

KERNEL(number, 256)(GLOBAL int* x) {
  FOR_THREADS(256) x[thread] += thread;
})");
  }

  [[nodiscard]] Index all_local() const { return gpu()->info().local_memory / 128 * 32; }

  static std::vector<int> counting(Index count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
  }
};

TEST_P(GpuDriver, SmallTransfersKeepToTheirBytes) {
  const auto block = to_gpu(*gpu(), std::vector<char>(9, '.'));
  std::string text = "abcd";
  gpu()->upload(block.get() + 1, text.data(), 3);
  text = "????";
  gpu()->copy(block.get() + 5, block.get() + 1, 3);
  gpu()->zero(block.get() + 2, 1);
  gpu()->zero(nullptr, 0);
  EXPECT_THAT(from_gpu(*gpu(), block.get() + 1, 8),
              ElementsAre('a', 0, 'c', '.', 'a', 'b', 'c', '.'));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block.get()) % 256, 0);
  EXPECT_THAT(from_gpu(*gpu(), to_gpu<int>(*gpu(), {}).get(), 0), ElementsAre());
}

TEST_P(GpuDriver, TransfersOutgrowTheirStaging) {
  constexpr Index kHalf = Staging::kHalf / sizeof(int);
  const std::vector<int> values = counting(3 * kHalf + 7);
  for (const Index piece : {kHalf / 3, kHalf, kHalf + 1, std::ssize(values)}) {
    const auto block = std::static_pointer_cast<int>(gpu()->allocate(4 * std::ssize(values)));
    gpu()->zero(block.get(), 4 * std::ssize(values));
    for (Index at = 0; at < std::ssize(values); at += piece) {
      gpu()->upload(block.get() + at, &values[at], 4 * std::min(piece, std::ssize(values) - at));
    }
    EXPECT_TRUE(from_gpu(*gpu(), block.get(), std::ssize(values)) == values) << piece;
  }
}

TEST_P(GpuDriver, SmallKernelsTakeOffsetAndNullPointers) {
  const auto x = to_gpu(*gpu(), counting(24));
  kernels().run("add", {2}, x.get() + 1, x.get() + 13, 9);
  kernels().run("add", {1}, x.get(), nullptr, 2);
  kernels().run("add", {0}, x.get(), nullptr, 2);
  kernels().run("add", {1}, x.get() + 24, x.get() + 24, 0);
  EXPECT_THAT(from_gpu(*gpu(), x.get(), 11),
              ElementsAre(-1, 13, 16, 18, 20, 22, 24, 26, 28, 30, 10));
}

TEST_P(GpuDriver, RepeatedWorkKeepsItsOrderAndTakesNewUploadsAndArguments) {
  const auto sums = to_gpu(*gpu(), std::vector<int>(8));
  std::vector<int> expected(8);
  for (int turn = 0; turn < 60; ++turn) {
    // Memory that has been given back must not stay in a graph.
    if (turn == 30) (void)gpu()->allocate(std::min(gpu()->info().memory / 8, Index{1} << 30) + 1);
    const auto x = to_gpu(*gpu(), std::vector<int>(16));
    const int count = turn % 3 == 0 ? 5 : 8;
    gpu()->repeatable([&] {
      for (const int part : {turn, 1000}) {
        gpu()->upload(x.get(), std::vector<int>(8, part).data(), 32);
        gpu()->copy(x.get() + 8, x.get(), 32);
        gpu()->zero(x.get() + 9, 4);
        kernels().run("add", {1}, sums.get(), x.get() + 8, count);
        for (int i = 0; i < count; ++i) expected[i] += i == 1 ? 0 : part;
      }
      if (turn % 20 == 19) {
        EXPECT_EQ(from_gpu(*gpu(), sums.get(), 8), expected);
      }
    });
  }
  const auto fails = [&] {
    kernels().run("add", {1}, sums.get(), nullptr, 1);
    kernels().run("not_one", {1});
  };
  EXPECT_THROW(gpu()->repeatable(fails), DeviceError);
  --expected[0];
  EXPECT_EQ(from_gpu(*gpu(), sums.get(), 8), expected);
}

TEST_P(GpuDriver, SmallKernelsTakeEveryTypeAndAxis) {
  const auto out = to_gpu(*gpu(), std::vector<Index>(6));
  kernels().run("echo", {}, -3, out.get(), 1U << 31, -(Index{1} << 40), 1.0F,
                std::uint64_t{7} << 32);
  EXPECT_THAT(from_gpu(*gpu(), out.get(), 6),
              ElementsAre(-3, Index{1} << 31, -(Index{1} << 40), 0x3F800000, 7, 1 << 30));
  const auto places = to_gpu(*gpu(), std::vector<int>(12));
  kernels().run("place", {2, 3, 2}, places.get());
  EXPECT_THAT(from_gpu(*gpu(), places.get(), 12),
              ElementsAre(0, 1, 10, 11, 20, 21, 100, 101, 110, 111, 120, 121));
}

TEST_P(GpuDriver, SmallKernelsMayUseAllLocalMemory) {
  const auto x = to_gpu(*gpu(), counting(64));
  kernels().run("reverse", {4}, x.get());
  const std::vector<int> reversed = from_gpu(*gpu(), x.get(), 64);
  for (int i = 0; i < 64; ++i) EXPECT_EQ(reversed[i], i ^ 15);
}

TEST_P(GpuDriver, SmallGroupsKeepToTheLimitsOfTheDeviceAndOfTheCompiledKernel) {
  const auto threads_on = [&](Gpu& device) {
    const auto x = to_gpu(device, std::vector<int>(256));
    kernels_on(device).run("number", {}, x.get());
    EXPECT_EQ(from_gpu(device, x.get(), 256), counting(256));
    return kernels_on(device).most_threads();
  };
  const Index threads = threads_on(*gpu());
  EXPECT_LE(threads, gpu()->info().largest_group);
  // Where the limit is low, as in one run under Oclgrind, let only the compiled kernel tell of it.
  if (threads >= 256 || !id().starts_with("opencl:")) return;
  FoundGpu found = find_opencl_gpus().at(std::stoi(id().substr(id().find(':') + 1)));
  found.info.largest_group = 1024;
  static auto* const kOpened = new std::vector<DrivenGpu*>;  // They are never closed.
  EXPECT_EQ(threads_on(*kOpened->emplace_back(&DrivenGpu::open(found, KernelCache("")))->share()),
            threads);
}

TEST_P(GpuDriver, SmallBlocksMayGoWhileInUse) {
  const auto sum = to_gpu(*gpu(), std::vector<int>(3));
  for (int i = 1; i <= 4; ++i) {
    kernels().run("add", {1}, sum.get(), to_gpu(*gpu(), std::vector<int>(3, i)).get(), 3);
  }
  EXPECT_THAT(from_gpu(*gpu(), sum.get(), 3), Each(10));
}

TEST_P(GpuDriver, ManyThreadsShareIt) {
  const auto total = to_gpu(*gpu(), std::vector<int>(8));
  std::vector<std::jthread> threads;
  for (int t = 1; t <= 4; ++t) {
    threads.emplace_back([&, t] {
      const auto own = open_gpu(id());
      for (int round = 0; round < 25; ++round) {
        const auto part = to_gpu(*own, std::vector<int>(8, t));
        kernels().run("add", {1}, total.get(), part.get(), 8);
        EXPECT_THAT(from_gpu(*own, part.get(), 8), Each(t));
      }
    });
  }
  threads.clear();
  EXPECT_THAT(from_gpu(*gpu(), total.get(), 8), Each(250));
}

TEST_P(GpuDriver, LeavesTheFloatModeAlone) {
  const FloatMode flushing;
  std::fesetround(FE_UPWARD);
  const auto x = to_gpu(*gpu(), counting(1));
  kernels().run("add", {1}, x.get(), nullptr, 1);
  gpu()->wait();
  const volatile float tiny = std::numeric_limits<float>::min();
  EXPECT_EQ(tiny / 2, 0);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
}

TEST_P(GpuDriver, RefusesWhatLiesOutsideAnAllocation) {
  auto x = to_gpu(*gpu(), counting(4));
  int* const start = x.get();
  std::vector<int> host(5);
  const auto outside = AllOf(HasSubstr(id()), HasSubstr("not within one allocation"));
  EXPECT_THAT(error_of([&] { gpu()->download(host.data(), start, 17); }), outside);
  EXPECT_THAT(error_of([&] { gpu()->upload(start - 1, host.data(), 4); }), outside);
  EXPECT_THAT(error_of([&] { kernels().run("place", {}, host.data()); }), outside);
  EXPECT_THAT(error_of([&] { gpu()->copy(start, start + 1, 8); }), HasSubstr("overlaps"));
  EXPECT_THAT(error_of([&] { kernels().run("place", {1, 65536}, start); }), HasSubstr("too many"));
  EXPECT_THAT(error_of([&] { kernels().run("not_one", {}, start); }),
              HasSubstr("'not_one': the source has no such kernel"));
  x.reset();
  EXPECT_THAT(error_of([&] { gpu()->zero(start, 4); }), outside);
}

TEST_P(GpuDriver, AFailedBuildGivesItsLogAndHarmsNothing) {
  const auto build = [&] {
    (void)gpu()->program("\n\nKERNEL(k, 1)(GLOBAL int* x) { *x = typo; }");
  };
  // NVIDIA's OpenCL compiler ignores #line, and counts the prelude's lines too.
  const bool counts_prelude =
      id().starts_with("opencl") && gpu()->info().name.starts_with("NVIDIA");
  const char* const line = counts_prelude ? ":[0-9]+:" : "[:(]3[:)]";
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(build, testing::ThrowsMessage<DeviceError>(
                           AllOf(HasSubstr(id()), HasSubstr("did not build"), HasSubstr("typo"),
                                 testing::ContainsRegex(line))));
  }
  EXPECT_THAT(from_gpu(*gpu(), to_gpu(*gpu(), counting(2)).get(), 2), ElementsAre(0, 1));
}

TEST_P(GpuDriver, SmallRequestsOutliveOneTooLarge) {
  EXPECT_THAT(error_of([&] { (void)gpu()->allocate(Index{3} << 40); }),
              AllOf(HasSubstr(id()), HasSubstr("out of memory: 3 TiB")));
  EXPECT_THAT(from_gpu(*gpu(), to_gpu(*gpu(), counting(2)).get(), 2), ElementsAre(0, 1));
}

TEST_P(GpuDriver, UseAfterForkIsAnError) {
  auto x = to_gpu(*gpu(), counting(2));
  const pid_t child = fork_child();
  if (child == 0) {
    const auto refuses = [](const std::function<void()>& action) {
      return error_of(action).find("after fork()") != std::string::npos;
    };
    const bool refused = refuses([&] { from_gpu(*gpu(), x.get(), 2); }) &&
                         refuses([&] { (void)kernels(); }) && refuses([&] { open_gpu(id()); }) &&
                         !list_gpus().back().problem.empty();
    x.reset();
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_THAT(from_gpu(*gpu(), x.get(), 2), ElementsAre(0, 1));
}

SHOAL_ON_EVERY_GPU(GpuDriver);

}  // namespace
}  // namespace shoal::test
