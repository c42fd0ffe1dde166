#include "base/background.h"

#include <future>
#include <list>
#include <mutex>

#include "base/platform.h"
#include "base/system.h"

namespace shoal {
namespace {

struct Background {
  std::uint64_t forks = fork_count();
  std::mutex mutex;
  std::list<std::future<void>> futures;
};

/// Never destroyed. A forked child has none of its parent's threads, and starts a new list.
Background& background() {
  static auto* current = new Background;
  if (current->forks != fork_count()) current = new Background;
  return *current;
}

struct BackgroundJoiner {
  ~BackgroundJoiner() {
    std::list<std::future<void>> futures;  // Their destructors wait, after the lock is gone.
    const std::lock_guard lock(background().mutex);
    futures.swap(background().futures);
  }
};

}  // namespace

void run_in_background(std::function<void()> work) {
  const std::lock_guard lock(background().mutex);
  background().futures.remove_if([](const std::future<void>& earlier) {
    return earlier.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  background().futures.push_back(std::async(std::launch::async, std::move(work)));
}

void join_background_at_exit() {
  if (kOnWindows) return;  // It ends a process's other threads first, so the wait would not end.
  thread_local const BackgroundJoiner joiner;
}

}  // namespace shoal
