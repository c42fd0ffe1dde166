#include "support/gpus.h"

#include <algorithm>
#include <cstdlib>

#include "backend/gpu/registry.h"
#include "base/system.h"
#include "base/text.h"
#include "support/files.h"

namespace shoal::test {
namespace {

constexpr std::string_view kNoGpu = "none";

/// Each test is a process, and a cold build takes seconds. Programs that tests start inherit this.
[[maybe_unused]] const bool kCachesAreShared = [] {
  set_variable("POCL_CACHE_DIR", beside_tests("cache/pocl"));
  set_variable("SHOAL_CACHE", beside_tests("cache/shoal"));
  return true;
}();

}  // namespace

std::vector<std::string> gpu_ids() {
  if (const std::string chosen = environment("SHOAL_TEST_GPUS"); !chosen.empty()) {
    return split(chosen, ',');
  }
  std::vector<std::string> ids;
  // ctest names one test in full, and the many that need no driver should not wait for one.
  if (const std::string filter = GTEST_FLAG_GET(filter);
      filter.find_first_of("*?:-") == filter.npos) {
    std::string id = filter.substr(filter.rfind('/') + 1);
    std::ranges::replace(id, '_', ':');
    if (id.starts_with("cuda:") || id.starts_with("opencl:")) ids.push_back(id);
  } else {
    for (const GpuInfo& gpu : list_gpus()) {
      if (gpu.problem.empty()) ids.push_back(gpu.id);
    }
  }
  if (ids.empty()) ids.emplace_back(kNoGpu);
  return ids;
}

std::string gpu_test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, ':', '_');
  return name;
}

void EveryGpu::SetUp() {
  ASSERT_NE(id(), kNoGpu) << "The tests need a device. Install PoCL: scripts/install-deps test";
  gpu_ = open_gpu(id());
}

}  // namespace shoal::test
