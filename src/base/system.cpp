#include "base/system.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>
#include <thread>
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

#include "base/text.h"

namespace shoal {
namespace {

namespace fs = std::filesystem;

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// The number in field `field` of a cgroup file. "max", -1 and an absent file mean no limit.
double read_limit(const fs::path& file, std::size_t field = 0) {
  std::ifstream in(file);
  std::string line;
  std::getline(in, line);
  const auto fields = split(line, ' ');
  const double value = field < fields.size() ? parse_double(fields[field]).value_or(0) : 0;
  return value > 0 ? value : kUnlimited;
}

/// This process's cgroup folders for `controller`, and all above them. In a container the
/// hierarchy is mounted from part of the way down, so some of them do not exist.
std::vector<fs::path> cgroup_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream in(root / "proc/self/cgroup");
  for (std::string line; std::getline(in, line);) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const bool unified = fields[1].empty();
    if (!unified && std::ranges::count(split(fields[1], ','), controller) == 0) continue;
    folders.push_back(root / "sys/fs/cgroup" / (unified ? "" : controller));
    for (const fs::path& part : fs::path(fields[2]).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

int affinity_cores() {
  std::vector<cpu_set_t> sets(16);  // One set holds 1,024 cores.
  const std::size_t bytes = sets.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, bytes, sets.data()) == 0) return CPU_COUNT_S(bytes, sets.data());
  return static_cast<int>(std::thread::hardware_concurrency());
}

double cgroup_cores(const fs::path& root) {
  double cores = kUnlimited;
  const auto cap = [&](double quota, double period) {
    if (period != kUnlimited) cores = std::min(cores, std::ceil(quota / period));
  };
  for (const fs::path& folder : cgroup_folders(root, "cpu")) {
    cap(read_limit(folder / "cpu.max"), read_limit(folder / "cpu.max", 1));
    cap(read_limit(folder / "cpu.cfs_quota_us"), read_limit(folder / "cpu.cfs_period_us"));
  }
  return cores;
}

double cgroup_memory(const fs::path& root) {
  double bytes = kUnlimited;
  for (const fs::path& folder : cgroup_folders(root, "memory")) {
    bytes = std::min(
        {bytes, read_limit(folder / "memory.max"), read_limit(folder / "memory.limit_in_bytes")});
  }
  return bytes;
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
  const double cores = std::min<double>(affinity_cores(), recent<cgroup_cores>(root));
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

FloatMode::FloatMode(Subnormals subnormals) {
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
  std::fesetenv(&saved_);
}

}  // namespace shoal
