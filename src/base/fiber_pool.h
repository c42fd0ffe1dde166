#pragma once

#include <memory>
#include <unordered_map>

#include "base/thread_pool.h"

namespace shoal {

/// A pool that can have far more bodies of its loops in flight than it has threads. Each runs until
/// it waits for a service, which is then done once for all of them. That is how code that is
/// written for one net at a time fills a GPU with a thousand.
class FiberPool final : public ThreadPool {
  struct Worker;

 public:
  /// What one body can sleep on while the others run. Any thread may ring it.
  class Event {
   public:
    explicit Event(FiberPool& pool) : pool_(pool) {}

    void ring();
    /// Returns once it has been rung since this last returned.
    void wait();

   private:
    friend class FiberPool;

    FiberPool& pool_;
    bool is_rung_ = false;  ///< The pool's lock guards these two.
    Worker* sleeper_ = nullptr;
  };

  explicit FiberPool(int threads, Life life = Life::one_call);
  ~FiberPool() override;

  /// Allows so many bodies in flight. With no more than the threads, it is a plain ThreadPool, as
  /// it is at first. Not to be called within a loop.
  void set_width(int width);

  /// Lets other bodies run until none can, or with several threads until half of the width waits.
  /// It then has one of them call its `service`, which must not throw. Where no others can be in
  /// flight, it just calls `service`.
  void wait_for(const std::function<void()>& service);

  void serve(Loop& loop) override;
  void amend(const std::function<void()>& change) override;

 private:
  void share(Index count, const std::function<void(Index)>& body) override;
  void share_outermost(Loop& loop);
  void share_within(Worker& self, Loop& loop);
  /// One thread's part in the outermost loop.
  void schedule(int thread);
  /// These need the lock.
  void call_service(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] Index in_flight() const { return std::ssize(workers_) - std::ssize(unused_); }
  bool spawn(int thread, Loop& loop);
  void park(Worker& worker);
  void make_ready(Worker& worker);

  static thread_local Worker* running;

  std::mutex guard_;
  SpinCondition changed_;
  std::vector<Loop*> loops_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<Worker*> unused_;
  std::vector<std::vector<Worker*>> ready_;          ///< By thread.
  std::vector<Worker*> waiting_;                     ///< For a service.
  std::unordered_map<const Loop*, Worker*> makers_;  ///< That wait for their loops' helpers.
  int active_ = 0;  ///< Workers that run or are ready, and the service.
  bool is_serving_ = false;
  int asleep_ = 0;  ///< On events.
};

}  // namespace shoal
