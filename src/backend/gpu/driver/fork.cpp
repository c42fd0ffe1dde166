#include "backend/gpu/driver/fork.h"

#include <cstdint>

#include "base/system.h"

namespace shoal {

std::string_view fork_problem() {
  static const std::uint64_t kForksAtFirst = fork_count();
  if (fork_count() == kForksAtFirst) return "";
  return "a GPU cannot be used after fork() if the parent had already loaded its driver. Start a "
         "new process (in Python, with 'spawn'), or fork first";
}

}  // namespace shoal
