#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "base/system.h"

namespace shoal {

/// Locks a mutex that is only ever held for nanoseconds, far less than a trip through the kernel.
/// So it spins for a while before it sleeps.
[[nodiscard]] inline std::unique_lock<std::mutex> spin_lock(std::mutex& mutex) {
  for (int attempt = 0; attempt < 200; ++attempt) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
    for (int pause = 0; pause <= attempt / 16; ++pause) spin_pause();
  }
  return std::unique_lock(mutex);
}

/// A condition variable that can spin before it sleeps, since waking a thread costs about as much
/// as one training step. All calls need the lock.
class SpinCondition {
 public:
  void notify_all() {
    ++changes_;
    wake_.notify_all();
  }
  /// The same, but it first releases the lock.
  void notify_all(std::unique_lock<std::mutex> lock) {
    ++changes_;
    lock.unlock();
    wake_.notify_all();
  }

  /// Until the next notify_all().
  void wait(std::unique_lock<std::mutex>& lock, bool spins = true) {
    constexpr std::chrono::microseconds kSpinTime{200};
    const auto has_changed = [this, seen = changes_.load()] { return changes_ != seen; };
    if (spins) {
      lock.unlock();
      const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
      while (!has_changed() && std::chrono::steady_clock::now() < deadline) spin_pause();
      lock = spin_lock(*lock.mutex());
    }
    wake_.wait(lock, has_changed);
  }

 private:
  std::condition_variable wake_;
  std::atomic<std::uint64_t> changes_{0};
};

}  // namespace shoal
