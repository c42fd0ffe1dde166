#include "base/stragglers.h"

#include <future>
#include <list>
#include <mutex>

#include "base/system.h"

namespace shoal {
namespace {

struct Stragglers {
  std::uint64_t forks = fork_count();
  std::mutex mutex;
  std::list<std::future<void>> chores;
};

/// Never destroyed. A forked child has none of its parent's threads, and starts a new list.
Stragglers& stragglers() {
  static auto* current = new Stragglers;
  if (current->forks != fork_count()) current = new Stragglers;
  return *current;
}

struct StragglerWatch {
  ~StragglerWatch() {
    std::list<std::future<void>> chores;  // Their destructors wait, after the lock is gone.
    const std::lock_guard lock(stragglers().mutex);
    chores.swap(stragglers().chores);
  }
};

}  // namespace

void leave_behind(std::function<void()> chore) {
  const std::lock_guard lock(stragglers().mutex);
  stragglers().chores.remove_if([](const std::future<void>& earlier) {
    return earlier.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  stragglers().chores.push_back(std::async(std::launch::async, std::move(chore)));
}

void outlive_stragglers() {
  thread_local const StragglerWatch watch;
}

}  // namespace shoal
