#pragma once

#include "train/dist/coordinator.h"
#include "train/dist/load_balancer.h"

namespace shoal {

/// Has whole nets trained on a coordinator's workers, wherever a LoadBalancer says.
///
/// The code that prepares and scores nets stays a plain loop. Each of its bodies calls fit() and
/// sleeps there, as a fiber, while others run. So its pool's width bounds the queue.
///
/// While this process's CPU is the only worker of use, a body trains its net itself, as it would
/// with no coordinator.
class Dispatcher {
 public:
  /// `home` is the device of `pool`. It also takes a net that the job's end finds in the queue.
  Dispatcher(Coordinator& coordinator, FiberPool& pool, Device& home);
  ~Dispatcher();

  /// The bodies in flight that keep every worker fed.
  [[nodiscard]] int width() const;
  /// What a net in flight takes of a GPU's memory. Before the first fit().
  void set_net_bytes(double bytes);

  /// As shoal::fit(). If a device fails, the net goes on elsewhere from its latest state.
  Fit fit(const FitTask& task, std::optional<Index> prefers = {});

 private:
  struct PendingTask;
  class InPlace;

  /// Returns nothing, and leaves the task its state, if another worker comes first.
  std::optional<Fit> fit_in_place(PendingTask& pending);
  /// Sends the net to the worker that it was given, and returns the last message about it.
  Message travel(PendingTask& pending, std::unique_lock<std::mutex>& lock);
  void hear(PendingTask& pending, const Message& message);
  Fit finish_at_home(PendingTask& pending);

  // These need the lock.
  void review();
  void follow_workers();
  void preempt(PendingTask& pending);

  Coordinator& coordinator_;
  FiberPool& pool_;
  Device& home_;
  JobControl& control_;
  Stopwatch clock_;
  bool home_is_first_worker_;
  std::atomic<bool> is_alone_{false};

  std::mutex mutex_;  ///< For the rest, and the pending tasks.
  LoadBalancer balancer_;
  std::map<Index, PendingTask*> pending_;
  Index last_pending_ = 0;
  Index version_ = -1;  ///< Of the workers.
  double net_bytes_ = 0;
  double polled_at_ = 0;
  bool is_draining_ = false;  ///< The job has stopped or failed.
};

}  // namespace shoal
