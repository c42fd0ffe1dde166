#include "backend/gpu/driver/programs.h"

#include <limits>
#include <vector>

#include "base/fail.h"
#include "kernels/prelude.h"

namespace shoal {

std::string with_prelude(const std::string& source, bool is_card) {
  return fmt::format("{}{}#line 1\n{}\n", is_card ? "#define IS_CARD 1\n" : "", kernels::prelude,
                     source);
}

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
  auto module = driver.build(text);
  if (cache.keeps()) cache.keep(key, module->binary());
  return module;
}

void launch_bound(DriverModule& module, std::string_view kernel, const Grid& grid,
                  std::span<const Argument> arguments,
                  const std::function<DevicePlace(const void*)>& place_of) {
  if (grid.x <= 0 || grid.y <= 0 || grid.z <= 0) return;
  const auto bind = [&]<class T>(T value) -> BoundArgument {
    if constexpr (std::is_pointer_v<T>) {
      return place_of(value);
    } else {
      return value;
    }
  };
  try {
    if (grid.x > std::numeric_limits<int>::max() || grid.y > 65535 || grid.z > 65535) {
      fail_device("{} x {} x {} work-groups are too many", grid.x, grid.y, grid.z);
    }
    std::vector<BoundArgument> bound;
    bound.reserve(arguments.size());
    for (const Argument& argument : arguments) bound.push_back(std::visit(bind, argument));
    module.launch(std::string(kernel), grid, bound);
  } catch (const DeviceError& error) {
    fail_device("cannot launch kernel '{}': {}", kernel, error.what());
  }
}

}  // namespace shoal
