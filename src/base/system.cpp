#include "base/system.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include <glob.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "base/resource_limits.h"

namespace shoal {
namespace {

namespace fs = std::filesystem;

double cgroup_cores(const fs::path& root) {
  double cores = HUGE_VAL;
  for (const CpuQuota& quota : cpu_quotas(root)) cores = std::min<double>(cores, quota.cores);
  return cores;
}

/// Read(root), which for the real root may be a second old: its files take longer to read than a
/// prediction of a few rows does to make.
template <double (*Read)(const fs::path&)>
double recent(const fs::path& root) {
  if (root != "/") return Read(root);
  using Clock = std::chrono::steady_clock;
  static std::atomic<double> limit;
  static std::atomic<Clock::time_point> stale_at{Clock::time_point::min()};
  if (const auto now = Clock::now(); now >= stale_at.load()) {
    limit = Read(root);
    stale_at = now + std::chrono::seconds(1);
  }
  return limit;
}

}  // namespace

int usable_cores(const fs::path& root) {
  const double cores =
      std::min(static_cast<double>(allowed_cores().size()), recent<cgroup_cores>(root));
  return std::max(1, static_cast<int>(cores));
}

double usable_memory(const fs::path& root) {
  double bytes = std::min(static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                          recent<cgroup_memory>(root));
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0)
    bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  return bytes;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<std::string> matching_paths(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

std::uint64_t fork_count() {
  static std::uint64_t forks = 0;  // Only a new child, which has one thread, writes it.
  [[maybe_unused]] static const int kWatching = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

void ask_for_short_time_slices() {
  // The kernel's sched_attr, which older C libraries do not declare.
  struct {
    std::uint32_t size = 48;
    std::uint32_t policy = SCHED_OTHER;
    std::uint64_t flags = 0;
    std::int32_t nice = getpriority(PRIO_PROCESS, 0);
    std::uint32_t priority = 0;
    std::uint64_t turn_nanoseconds = 100'000;
    std::uint64_t deadline = 0;
    std::uint64_t period = 0;
  } attributes;
  if (sched_getscheduler(0) == SCHED_OTHER) syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void spin_pause() {
#if defined(__x86_64__)
  _mm_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

namespace {
thread_local int float_modes = 0;
}

FloatMode::FloatMode(Subnormals subnormals) {
  [[maybe_unused]] const bool is_nested = float_modes++ > 0;
#if defined(__x86_64__)
  // Saving the whole environment would take longer than a call to a GPU's driver.
  if (is_nested && subnormals == Subnormals::kKeep) {
    saved_control_ = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK);
    return;
  }
#endif
  std::fegetenv(&saved_);
  std::fesetenv(FE_DFL_ENV);
  if (subnormals == Subnormals::kKeep) return;
#if defined(__x86_64__)
  constexpr unsigned kFlushOutputsAndInputs = 0x8040;
  _mm_setcsr(_mm_getcsr() | kFlushOutputsAndInputs);
#elif defined(__aarch64__)
  constexpr std::uint64_t kFlushToZero = 1U << 24;
  asm volatile("msr fpcr, %0" : : "r"(kFlushToZero));
#endif
}

FloatMode::~FloatMode() {
  --float_modes;
#if defined(__x86_64__)
  if (saved_control_) {
    _mm_setcsr(*saved_control_);
    return;
  }
#endif
  std::fesetenv(&saved_);
}

}  // namespace shoal
