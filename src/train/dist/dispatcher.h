#pragma once

#include "train/dist/coordinator.h"
#include "train/dist/load_balancer.h"

namespace shoal {

/// Has tasks and single nets run by a coordinator's workers, wherever a LoadBalancer says.
///
/// The code that makes them stays a plain loop. Each of its bodies calls run() or fit() and sleeps
/// there, as a fiber, while others run. So its pool's width bounds the queue.
class Dispatcher {
 public:
  /// `local` is the device of `pool`. It also takes what the job's end finds in the queue.
  Dispatcher(Coordinator& coordinator, FiberPool& pool, Device& local);
  ~Dispatcher();

  /// The bodies in flight that keep every worker fed.
  [[nodiscard]] int width() const;
  /// What a task in flight takes of a GPU's memory. Before the first one.
  void set_task_bytes(double bytes);
  /// Whether this process's CPU is the only worker of use. A body then trains its nets itself.
  [[nodiscard]] bool is_alone() const { return is_alone_; }

  // If a device fails, each of these goes on elsewhere from its latest state.
  /// As run_task(). `hook` may be null.
  TaskResult run(const WorkerTask& task, CheckpointHook* hook);
  /// As shoal::fit().
  Fit fit(const FitTask& task, std::optional<Index> prefers = {});

 private:
  class Pending;
  class PendingFit;
  class PendingTask;
  class InPlace;

  /// Returns nothing, and leaves `pending` its state, if another worker comes first.
  std::optional<Fit> fit_in_place(const FitTask& task, Pending& pending);
  TaskResult dispatch(Pending& pending, const TaskSize& size, bool can_travel,
                      std::optional<Index> prefers = {});
  /// Sends it to the worker that it was given. The result is empty if it did not begin there.
  TaskResult send(Pending& pending, std::unique_lock<std::mutex>& lock);
  /// Sleeps until review() or a message wakes it.
  void wait(Pending& pending, std::unique_lock<std::mutex>& lock);
  void hear(Pending& pending, const Message& message);

  // These need the lock.
  void review();
  void follow_workers();
  void preempt(Pending& pending);

  Coordinator& coordinator_;
  FiberPool& pool_;
  Device& local_;
  JobControl& control_;
  Stopwatch clock_;
  bool local_is_first_worker_;
  std::atomic<bool> is_alone_{false};

  std::mutex mutex_;  ///< For the rest, and all that is pending.
  LoadBalancer balancer_;
  std::map<Index, Pending*> pending_;
  Index last_number_ = 0;
  Index version_ = -1;  ///< Of the workers.
  double task_bytes_ = 0;
  double polled_at_ = 0;
  bool is_draining_ = false;  ///< The job has stopped or failed.
};

}  // namespace shoal
