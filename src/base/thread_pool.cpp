#include "base/thread_pool.h"

#include <memory>
#include <system_error>
#include <utility>

#include "base/loop.h"

namespace shoal {
namespace {

struct ThreadContext {
  const ThreadPool* pool = nullptr;
  int worker = 0;
  int depth = 0;
};
thread_local ThreadContext this_context;

}  // namespace

ThreadPool::ThreadPool(int threads, Life life) : width_(threads), size_(threads) {
  if (life == Life::one_call) mode_.emplace();
}

ThreadPool::~ThreadPool() {
  forget_threads_after_fork();
  auto held = spin_lock(mutex_);
  closing_ = true;
  changed_.notify_all(std::move(held));
  for (std::thread& thread : threads_) thread.join();
}

int ThreadPool::worker() const {
  return this_context.pool == this ? this_context.worker : 0;
}

bool ThreadPool::is_in_loop() {
  return this_context.depth > 0;
}

void ThreadPool::publish(Loop& loop) {
  forget_threads_after_fork();
  auto held = spin_lock(mutex_);
  try {
    while (std::ssize(threads_) + 1 < size_) {
      threads_.emplace_back([this, worker = static_cast<int>(threads_.size()) + 1] {
        const FloatMode mode;
        this_context = {this, worker, 0};
        help_until(0, [this] { return closing_; });
      });
    }
  } catch (const std::system_error&) {
    // The system allows no more threads. Results do not depend on how many there are.
  }
  open_.push_back(&loop);
  changed_.notify_all(std::move(held));
}

void ThreadPool::serve(Loop& loop) {
  publish(loop);
  help_until(0, [&] {
    const bool is_over = !loop.is_open && !loop.has_items() && loop.helpers == 0;
    if (is_over) std::erase(open_, &loop);
    return is_over;
  });
}

void ThreadPool::amend(const std::function<void()>& change) {
  auto held = spin_lock(mutex_);
  change();
  changed_.notify_all(std::move(held));
}

void ThreadPool::share(Index count, const std::function<void(Index)>& body) {
  Loop loop(count, body, this_context.depth + 1);
  publish(loop);
  drain(loop);
  help_until(loop.depth + 1, [&] {
    std::erase(open_, &loop);
    return loop.helpers == 0;
  });
  loop.rethrow();
}

void ThreadPool::forget_threads_after_fork() {
  if (forks_ == fork_count()) return;
  forks_ = fork_count();
  // Their destructors would wait for the parent's threads, so they are never run.
  std::construct_at(&threads_);
  std::construct_at(&mutex_);
  std::construct_at(&changed_);
}

void ThreadPool::drain(Loop& loop) {
  const int outer_depth = std::exchange(this_context.depth, loop.depth);
  loop.drain();
  this_context.depth = outer_depth;
}

void ThreadPool::help_until(int depth, const std::function<bool()>& done) {
  for (auto held = spin_lock(mutex_); !done();) {
    Loop* chosen = Loop::outermost(open_, depth);
    if (chosen == nullptr) {
      changed_.wait(held);
      continue;
    }
    ++chosen->helpers;
    held.unlock();
    drain(*chosen);
    held = spin_lock(mutex_);
    --chosen->helpers;
    changed_.notify_all(std::move(held));
    held = spin_lock(mutex_);
  }
}

}  // namespace shoal
