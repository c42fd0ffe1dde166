#pragma once

#include <map>

#include "train/dist/serialized_fit.h"
#include "train/dist/worker_pool.h"

// What a worker does for each kind of request.

namespace shoal {

/// A net or a task that a worker runs from its start or state to its end, or until it is preempted.
class RunningTask final : public CheckpointHook {
 public:
  /// `tell` takes its messages for the coordinator.
  RunningTask(const Message& request, std::function<void(Message)> tell)
      : worker_(request.worker), id_(request.id), tell_(std::move(tell)) {}

  TaskResult fit(WorkerPool& worker_pool, SerializedFit serialized, const NetRows& rows);
  TaskResult run(WorkerPool& worker_pool, SerializedTask& serialized, const TaskRunner& runner);
  /// Builds the kernels that such a net needs, and returns its speed with them.
  double warm_up(WorkerPool& worker_pool, SerializedFit serialized, const NetRows& rows);

  // Any thread may call these.
  /// Whether the caller is the first to ask. Only that one may answer the request.
  bool claim() { return !is_claimed_.exchange(true); }
  void preempt(Status why = Status::interrupted) {
    (why == Status::out_of_time ? control_.is_out_of_time : meter_.stop) = true;
  }
  void ask_for_state() { wants_state_ = true; }
  void welcome(Migrant migrant);
  /// Tells the coordinator what it has done since the last time, if anything.
  void report();

  [[nodiscard]] Index worker() const { return worker_; }

 private:
  [[nodiscard]] std::string_view state() const override { return state_; }
  bool wants_state() override { return wants_state_.exchange(false); }
  void keep(std::string state) override;
  [[nodiscard]] bool trades() const override { return is_island_; }
  Migrant trade(Migrant own) override;
  TaskResult conclude(TaskResult result);

  Index worker_;
  Index id_;
  std::function<void(Message)> tell_;
  std::string state_;
  bool is_island_ = false;
  Meter meter_;
  JobControl control_{.meter = meter_, .work_held_back = 0};
  std::atomic<bool> is_claimed_{false};
  std::atomic<bool> wants_state_{false};

  std::mutex mutex_;  ///< For the rest.
  Index told_rows_ = 0;
  Index told_work_ = 0;
  Migrant best_;
};

/// A net that the coordinator trains, and that a worker helps with. Any number of its jobs may run.
class Replica {
 public:
  Replica(Device& device, SerializedFit serialized, std::shared_ptr<const RowSource> rows);

  /// The answer's body for a `score`, `slice` or `local_steps`.
  std::string answer(const Message& request);

 private:
  TrainState& state_of(Index trainer);

  Device& device_;
  SerializedFit serialized_;
  std::shared_ptr<const RowSource> rows_;
  std::shared_ptr<const void> held_;
  std::mutex mutex_;  ///< For the next.
  std::map<Index, TrainState> trainers_;
};

}  // namespace shoal
