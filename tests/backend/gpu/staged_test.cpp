// checks.cmake runs each of these, in the setting that it needs.

#include <filesystem>

#include <gmock/gmock.h>

#include "backend/gpu/cuda/nvrtc.h"
#include "backend/gpu/driver/source_text.h"
#include "backend/gpu/registry.h"
#include "base/paths.h"
#include "base/shared_library.h"
#include "base/system.h"
#include "support/files.h"
#include "support/gpus.h"
#include "support/nvrtc.h"

namespace shoal::test {
namespace {

TEST(Staged, PlantsFaults) {
  if (environment("OCLGRIND_ICD").empty()) GTEST_SKIP() << "It is for Oclgrind to find";
  const auto gpu = open_gpu("opencl");
  const Program& faults = gpu->program(R"(
KERNEL(overrun, 2)(GLOBAL int* x) { x[THREAD] = 0; }
#define LOCAL_BYTES_race 8
KERNEL(race, 2)(GLOBAL int* x) {
  LOCAL_MEMORY(race, int, pair);
  pair[THREAD] = THREAD;
  x[THREAD] = pair[1 - THREAD];
})");
  const auto x = to_gpu<int>(*gpu, {0, 0});
  faults.run("overrun", {}, x.get() + 1);
  faults.run("race", {}, x.get());
  gpu->wait();
}

TEST(Staged, CudaMemoryThatOthersHoldIsFullAndSparesAreGivenBack) {
  if (environment("FAKE_CUDA_CAPABILITY").empty()) GTEST_SKIP() << "It needs the stand-in";
  const auto gpu = open_gpu("cuda");
  constexpr Index kMebibyte = 1 << 20;
  const auto held = gpu->allocate(512 * kMebibyte);
  EXPECT_THAT(error_of([&] { (void)gpu->allocate(300 * kMebibyte); }),
              testing::StartsWith("cuda:0 (Stand-in): out of memory: 300 MiB more are needed, and "
                                  "shoal holds 512 MiB of its 1 GiB."));
  (void)gpu->allocate(100 * kMebibyte);
  EXPECT_NO_THROW((void)gpu->allocate(200 * kMebibyte));
}

TEST(Staged, CudaReplaysWhatIsRepeatedInOneLaunch) {
  if (environment("FAKE_CUDA_CAPABILITY").empty()) GTEST_SKIP() << "It needs the stand-in";
  const auto gpu = open_gpu("cuda");
  const SharedLibrary stand_in("libcuda.so.1");
  int (*launches)() = nullptr;
  ASSERT_TRUE(stand_in.find("fakeCudaLaunches", launches));
  const Program& program = gpu->program("KERNEL(add, 1)(GLOBAL int* x, int by) { *x += by; }");
  const auto x = to_gpu<int>(*gpu, {0});
  const auto launches_to_add = [&](int by) {
    const int before = launches();
    gpu->repeatable([&] {
      for (int i = 0; i < 10; ++i) program.run("add", {}, x.get(), by);
    });
    return launches() - before;
  };
  // There are more sequences than are remembered.
  constexpr int kSequences = 300;
  for (int by = 1; by <= kSequences; ++by) {
    for (const int expected : {10, 10, 10, 1, 1}) ASSERT_EQ(launches_to_add(by), expected) << by;
  }
  EXPECT_EQ(from_gpu(*gpu, x.get(), 1).front(), 50 * kSequences * (kSequences + 1) / 2);
}

TEST(Staged, NvrtcCompilesEverySource) {
  const std::string folder = environment("SHOAL_TEST_SOURCES");
  if (folder.empty() || !has_nvrtc()) GTEST_SKIP() << "It needs NVRTC and the stand-in's sources";
  const Nvrtc nvrtc = Nvrtc::find(std::stoi(environment("SHOAL_TEST_CAPABILITY")), kAnyDriver);
  std::vector<std::string> paths = paths_starting(folder + "/");
  std::erase_if(paths, [](const std::string& path) { return !path.ends_with(".cu"); });
  ASSERT_FALSE(paths.empty());
  for (const std::string& path : paths) {
    const std::string text = read_file(path);
    const std::string code = without_comments(text);
    const auto names = [&](const char* name) {
      return find_name(code, name, 0) != std::string::npos;
    };
    // Many cards have no double, so a kernel that does not name it must not need it. NVIDIA's own
    // sine uses it for large angles.
    std::vector<const char*> options;
    if (!names("double") && !names("sin("))
      options = {"--ptxas-options=--warn-on-double-precision-use", "--ptxas-options=-Werror"};
    std::string image;
    ASSERT_EQ(error_of([&] { image = nvrtc.compile(text, options).image; }), "no error") << path;

    // No code reads these variables, but a launch does.
    for (const auto& [use, variable] :
         {std::pair<std::string, std::string>{"KERNEL(", "threads_of_"},
          {"LOCAL_MEMORY(", "value_of_LOCAL_BYTES_"}}) {
      for (std::size_t at = code.find("#line 1"); (at = find_name(code, use, at)) != code.npos;) {
        at += use.size();
        const std::string symbol = variable + code.substr(at, code.find(',', at) - at);
        EXPECT_NE(image.find(symbol + '\0'), image.npos) << symbol << " in " << path;
      }
    }
  }
}

}  // namespace
}  // namespace shoal::test
