#include "base/fiber_pool.h"

#include <algorithm>
#include <utility>

#include "base/fiber.h"
#include "base/loop.h"

namespace shoal {

/// A fiber that drains one loop after another. It keeps to one thread for each.
struct FiberPool::Worker {
  explicit Worker(const FiberPool& pool) : pool(pool) {}

  const FiberPool& pool;
  int thread = 0;
  int depth = 0;
  Loop* loop = nullptr;
  // Why it stopped: one of these, or else because its loop is drained.
  const std::function<void()>* service = nullptr;
  Loop* awaited = nullptr;
  Event* event = nullptr;

  Fiber fiber{[this] {
    for (;; fiber.suspend()) loop->drain();
  }};
};

thread_local FiberPool::Worker* FiberPool::running = nullptr;

FiberPool::FiberPool(int threads, Life life) : ThreadPool(threads, life), ready_(threads) {}

FiberPool::~FiberPool() = default;

void FiberPool::set_width(int width) {
  width_ = std::max(width, size());
}

void FiberPool::wait_for(const std::function<void()>& service) {
  Worker* self = running;
  if (self == nullptr || &self->pool != this) return service();
  self->service = &service;
  self->fiber.suspend();
}

void FiberPool::share(Index count, const std::function<void(Index)>& body) {
  if (width() == size()) return ThreadPool::share(count, body);
  Worker* self = running;
  const bool nested = self != nullptr && &self->pool == this;
  Loop loop(count, body, nested ? self->depth + 1 : 0);
  nested ? share_within(*self, loop) : share_outermost(loop);
  loop.rethrow();
}

void FiberPool::share_outermost(Loop& loop) {
  loops_ = {&loop};
  ThreadPool::share(size(), [this](Index thread) { schedule(static_cast<int>(thread)); });
  loops_.clear();
  loop.drain();  // Some is left only if the system had no room for a fiber.
}

void FiberPool::serve(Loop& loop) {
  width() == size() ? ThreadPool::serve(loop) : share_outermost(loop);
}

void FiberPool::amend(const std::function<void()>& change) {
  if (width() == size()) return ThreadPool::amend(change);
  const std::lock_guard lock(guard_);
  change();
  changed_.notify_all();
}

void FiberPool::Event::ring() {
  const std::lock_guard lock(pool_.guard_);
  is_rung_ = sleeper_ == nullptr;
  if (is_rung_) return pool_.changed_.notify_all();
  --pool_.asleep_;
  pool_.make_ready(*std::exchange(sleeper_, nullptr));
}

void FiberPool::Event::wait() {
  if (Worker* self = running; self != nullptr && &self->pool == &pool_) {
    self->event = this;
    return self->fiber.suspend();
  }
  std::unique_lock lock(pool_.guard_);
  while (!std::exchange(is_rung_, false)) pool_.changed_.wait(lock, false);
}

void FiberPool::share_within(Worker& self, Loop& loop) {
  auto lock = spin_lock(guard_);
  loops_.push_back(&loop);
  changed_.notify_all(std::move(lock));

  const int outer_depth = std::exchange(self.depth, loop.depth);
  loop.drain();
  self.depth = outer_depth;

  lock = spin_lock(guard_);
  std::erase(loops_, &loop);
  if (loop.helpers == 0) return;
  lock.unlock();
  self.awaited = &loop;
  self.fiber.suspend();
}

void FiberPool::schedule(int thread) {
  std::vector<Worker*> batch;
  for (std::unique_lock lock(guard_);;) {
    if (!ready_[thread].empty()) {
      batch.swap(ready_[thread]);
      lock.unlock();
      for (Worker* worker : batch) {
        Worker* outer = std::exchange(running, worker);
        worker->fiber.resume();
        running = outer;
      }
      lock = spin_lock(guard_);
      for (Worker* worker : batch) park(*worker);
      batch.clear();
    } else if (size() > 1 && !is_serving_ && 2 * std::ssize(waiting_) >= width()) {
      call_service(lock);  // The other threads prepare the next half meanwhile.
    } else if (Loop* loop = Loop::outermost(loops_, 0); loop != nullptr && spawn(thread, *loop)) {
      continue;
    } else if (active_ > 0 || (waiting_.empty() && (asleep_ > 0 || loops_.front()->is_open))) {
      // A few bodies that share out each step need their helpers at once. With many, the threads
      // wait for a card or for another pool, which can use the cores.
      changed_.wait(lock, active_ > 0 && in_flight() <= 2 * Index{size()});
    } else {
      if (waiting_.empty()) return changed_.notify_all();
      call_service(lock);
    }
  }
}

void FiberPool::call_service(std::unique_lock<std::mutex>& lock) {
  ++active_;
  is_serving_ = true;
  const std::vector<Worker*> served = std::exchange(waiting_, {});
  lock.unlock();
  (*served.front()->service)();
  lock.lock();
  is_serving_ = false;
  --active_;
  for (Worker* worker : served) make_ready(*worker);
}

bool FiberPool::spawn(int thread, Loop& loop) {
  if (in_flight() >= width()) return false;
  if (unused_.empty()) {
    try {
      unused_.push_back(workers_.emplace_back(std::make_unique<Worker>(*this)).get());
    } catch (const std::bad_alloc&) {
      return false;  // Results do not depend on how many there are.
    }
  }
  Worker& worker = *unused_.back();
  unused_.pop_back();
  worker.thread = thread;
  worker.depth = loop.depth;
  worker.loop = &loop;
  ++loop.helpers;
  ++active_;
  ready_[thread].push_back(&worker);
  return true;
}

void FiberPool::park(Worker& worker) {
  --active_;
  if (worker.service != nullptr) {
    waiting_.push_back(&worker);
  } else if (Event* event = std::exchange(worker.event, nullptr)) {
    if (std::exchange(event->is_rung_, false)) return make_ready(worker);
    event->sleeper_ = &worker;
    ++asleep_;
  } else if (worker.awaited != nullptr) {
    if (worker.awaited->helpers == 0) return make_ready(worker);
    makers_[worker.awaited] = &worker;
  } else {
    unused_.push_back(&worker);
    if (--worker.loop->helpers > 0) return;
    if (const auto maker = makers_.extract(worker.loop)) make_ready(*maker.mapped());
  }
}

void FiberPool::make_ready(Worker& worker) {
  worker.service = nullptr;
  worker.awaited = nullptr;
  ++active_;
  if (ready_[worker.thread].empty()) changed_.notify_all();
  ready_[worker.thread].push_back(&worker);
}

}  // namespace shoal
