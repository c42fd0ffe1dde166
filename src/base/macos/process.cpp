#include <array>
#include <climits>
#include <numeric>
#include <thread>

#include <mach-o/dyld.h>

#include "base/resource_limits.h"
#include "base/shared_library.h"

namespace shoal {

std::vector<int> allowed_cores() {
  std::vector<int> cores(std::thread::hardware_concurrency());  // macOS has no affinity masks.
  std::iota(cores.begin(), cores.end(), 0);
  return cores;
}

std::string program_as_started() {
  std::array<char, PATH_MAX> path{};
  std::uint32_t size = path.size();
  return _NSGetExecutablePath(path.data(), &size) == 0 ? path.data() : "";
}

}  // namespace shoal
