#pragma once

#include <cfenv>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace shoal {

/// The cores that this process may use: its affinity mask, capped by every cgroup (v1 or v2) CPU
/// quota above it. /proc and /sys are looked up under `root`.
int usable_cores(const std::string& root = "/");

/// The bytes that this process may hold: the least of physical memory, its cgroup limits and its
/// address-space limit.
double usable_memory(const std::string& root = "/");

/// The value of an environment variable, if it is set.
std::optional<std::string> find_variable(const char* name);
/// The same, or empty.
std::string environment(const char* name);

/// The absolute folders on the PATH.
std::vector<std::string> program_folders();

/// Where this user's programs keep what they can make again; empty if the environment does not say.
std::string cache_folder();

/// A number that changes in the child of every later fork(). It costs no call to the system.
std::uint64_t fork_count();

/// For a thread of our own that only passes messages on. Since Linux 6.12, short time slices let it
/// take a busy core as soon as it wakes, and not milliseconds later.
void ask_for_short_time_slices();

/// Tells the core that this thread is waiting in a loop.
void spin_pause();

/// While it lives, this thread rounds to nearest, traps nothing and flushes subnormals to zero
/// (which can cost a hundred cycles each, and optimisers decay into them). The caller's mode and
/// flags come back afterwards.
class FloatMode {
 public:
  /// Other people's code, such as a compiler, counts on having them.
  enum class Subnormals { kFlush, kKeep };

  explicit FloatMode(Subnormals subnormals = Subnormals::kFlush);
  ~FloatMode();
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

 private:
  std::fenv_t saved_{};
  std::optional<unsigned> saved_control_;  ///< In its place, where only that register changes.
};

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace shoal
