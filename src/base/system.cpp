#include "base/system.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#if defined(__x86_64__) || defined(_M_X64)
#define SHOAL_X86
#include <xmmintrin.h>
#elif defined(__aarch64__) && defined(__GNUC__)
#define SHOAL_ARM
#endif

#include "base/paths.h"
#include "base/resource_limits.h"
#include "base/text.h"

namespace shoal {
namespace {

double cgroup_cores(const std::string& root) {
  double cores = HUGE_VAL;
  for (const CpuQuota& quota : cpu_quotas(root)) cores = std::min<double>(cores, quota.cores);
  return cores;
}

/// Read(root), which for the real root may be a second old: its files take longer to read than a
/// prediction of a few rows does to make.
template <double (*Read)(const std::string&)>
double recent(const std::string& root) {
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

int usable_cores(const std::string& root) {
  const double cores =
      std::min(static_cast<double>(allowed_cores().size()), recent<cgroup_cores>(root));
  return std::max(1, static_cast<int>(cores));
}

double usable_memory(const std::string& root) {
  return std::min(process_memory(), recent<cgroup_memory>(root));
}

std::string environment(const char* name) {
  return find_variable(name).value_or("");
}

std::vector<std::string> program_folders() {
  std::vector<std::string> folders = split(environment("PATH"), kOnWindows ? ';' : ':');
  std::erase_if(folders, [](const std::string& folder) { return !is_absolute(folder); });
  return folders;
}

std::string cache_folder() {
  std::string named = environment(kOnWindows ? "LOCALAPPDATA" : "XDG_CACHE_HOME");
  if (is_absolute(named)) return named;
  const std::string home = environment(kOnWindows ? "USERPROFILE" : "HOME");
  return home.empty() ? ""
                      : join_paths(home, by_system(".cache", "Library/Caches", "AppData/Local"));
}

void spin_pause() {
#if defined(SHOAL_X86)
  _mm_pause();
#elif defined(SHOAL_ARM)
  asm volatile("yield");
#endif
}

namespace {
thread_local int float_modes = 0;
}

FloatMode::FloatMode(Subnormals subnormals) {
  [[maybe_unused]] const bool is_nested = float_modes++ > 0;
#if defined(SHOAL_X86)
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
#if defined(SHOAL_X86)
  constexpr unsigned kFlushOutputsAndInputs = 0x8040;
  _mm_setcsr(_MM_MASK_MASK | kFlushOutputsAndInputs);
#elif defined(SHOAL_ARM)
  constexpr std::uint64_t kFlushToZero = 1U << 24;
  asm volatile("msr fpcr, %0" : : "r"(kFlushToZero));
#endif
}

FloatMode::~FloatMode() {
  --float_modes;
#if defined(SHOAL_X86)
  if (saved_control_) {
    _mm_setcsr(*saved_control_);
    return;
  }
#endif
  std::fesetenv(&saved_);
}

}  // namespace shoal
