#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/index.h"
#include "base/spin_lock.h"
#include "base/system.h"

namespace shoal {

class Loop;

/// Parallel loops that nest: a thread with nothing left to do joins any loop that is still open.
/// That is how a fleet's last, largest net gets every core without anyone planning it.
///
/// A pool has one calling thread at a time. Its threads start with the first loop that needs them,
/// are in FloatMode, and end with the pool. In a child that was forked between loops it starts new
/// ones.
class ThreadPool {
 public:
  /// A pool for one call into the library also keeps its maker in FloatMode. With one that outlives
  /// a call, that is up to each caller.
  enum class Life { one_call, many_calls };

  /// `threads` counts the caller.
  explicit ThreadPool(int threads, Life life = Life::one_call);
  virtual ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] int size() const { return size_; }
  /// How many bodies may be in flight at once.
  [[nodiscard]] int width() const { return width_; }

  /// Which thread is calling, from 0 to size()-1, for indexing scratch memory. A body may keep
  /// that memory in use only while it runs no loop of its own.
  [[nodiscard]] int worker() const;

  /// Calls body(0) .. body(count-1), starting them in that order, and returns when all are done.
  /// If some throw, the rest are skipped and the exception of the lowest index is rethrown.
  template <class Body>
  void for_each(Index count, const Body& body) {
    if (count > 1 && width_ > 1) return share(count, std::cref(body));
    for (Index i = 0; i < count; ++i) body(i);
  }

  /// The same with at most `most` bodies in flight, or as many as there are threads.
  template <class Body>
  void for_each(Index count, Index most, const Body& body) {
    most = std::max<Index>(most, size_);
    if (most >= width_) return for_each(count, body);
    for (Index first = 0; first < count; first += most)
      for_each(std::min(most, count - first), [&](Index i) { body(first + i); });
  }

  /// Whether the caller is a body of any pool's loop, with others beside it.
  [[nodiscard]] static bool is_in_loop();

  /// Runs the items of an open loop as they come, until it is closed and they are done.
  virtual void serve(Loop& loop);
  /// Makes a change to that loop, from any thread.
  virtual void amend(const std::function<void()>& change);

 protected:
  virtual void share(Index count, const std::function<void(Index)>& body);

  int width_;

 private:
  void forget_threads_after_fork();
  /// Starts the threads, if need be, and shows them the loop.
  void publish(Loop& loop);
  static void drain(Loop& loop);
  /// Works on loops nested at least `depth` deep, and sleeps if there are none, until `done`.
  void help_until(int depth, const std::function<bool()>& done);

  std::optional<FloatMode> mode_;
  int size_;
  std::uint64_t forks_ = fork_count();
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  SpinCondition changed_;
  std::vector<Loop*> open_;
  bool closing_ = false;
};

}  // namespace shoal
