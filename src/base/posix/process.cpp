#include <algorithm>
#include <cstdlib>

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/resource_limits.h"
#include "base/system.h"

namespace shoal {

double process_memory() {
  const auto bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 ? std::min(bytes, static_cast<double>(limit.rlim_cur))
                                           : bytes;
}

std::optional<std::string> find_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::uint64_t fork_count() {
  static std::uint64_t forks = 0;  // Only a new child, which has one thread, writes it.
  [[maybe_unused]] static const int kWatching = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

}  // namespace shoal
