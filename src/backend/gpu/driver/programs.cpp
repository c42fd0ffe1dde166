#include "backend/gpu/driver/programs.h"

#include <limits>
#include <vector>

#include "backend/gpu/driver/start_times.h"
#include "base/fail.h"
#include "base/system.h"
#include "kernels/prelude.h"

namespace shoal {
namespace {

std::unique_ptr<DriverModule> load_or_build(Driver& driver, const KernelCache& cache,
                                            const std::string& source) {
  const std::string text = driver.translate(source);
  const std::string key = driver.toolchain() + '\n' + text;
  if (const auto binary = cache.find(key)) {
    try {
      return driver.load(*binary);
    } catch (const DeviceError&) {
      // The driver has changed in a way that its version does not show.
    }
  }
  const Stopwatch watch;
  auto module = driver.build(text);
  StartTimes(cache).record(StartTimes::Stage::compiler, watch.seconds());
  if (cache.keeps()) cache.keep(key, module->binary());
  return module;
}

}  // namespace

std::string with_prelude(const std::string& source, bool is_card, Index most_threads) {
  return fmt::format("{}#define MOST_THREADS {}\n{}#line 1\n{}\n",
                     is_card ? "#define IS_CARD 1\n" : "", most_threads, kernels::prelude, source);
}

BuiltModule build_module(Driver& driver, const KernelCache& cache, const GpuInfo& info,
                         const std::string& source) {
  Index allowed = info.largest_group;
  while (allowed >= kLeastGroupThreads) {
    const Index threads = usable_threads(allowed);
    auto module = load_or_build(driver, cache, with_prelude(source, info.is_card, threads));
    const std::optional<Index> limit = module->exceeded_limit();
    if (!limit) return {std::move(module), threads};
    allowed = std::min(*limit, threads - 1);
  }
  fail_device("a kernel needs work-groups of {} threads, and its driver allows {}. Use the CPU",
              kLeastGroupThreads, allowed);
}

void launch_bound(DriverModule& module, std::string_view kernel, const Grid& grid,
                  std::span<const Argument> arguments,
                  const std::function<DevicePlace(const void*)>& place_of) {
  if (grid.x <= 0 || grid.y <= 0 || grid.z <= 0) return;
  thread_local std::vector<BoundArgument> bound;
  bound.clear();
  const auto bind = [&]<class T>(T value) {
    if constexpr (std::is_pointer_v<T>) {
      bound.emplace_back(place_of(value));
    } else {
      bound.emplace_back(value);
    }
  };
  try {
    if (grid.x > std::numeric_limits<int>::max() || grid.y > 65535 || grid.z > 65535) {
      fail_device("{} x {} x {} work-groups are too many", grid.x, grid.y, grid.z);
    }
    for (const Argument& argument : arguments) std::visit(bind, argument);
    module.launch(kernel, grid, bound);
  } catch (const DeviceError& error) {
    fail_device("cannot launch kernel '{}': {}", kernel, error.what());
  }
}

}  // namespace shoal
