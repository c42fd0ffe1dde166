#pragma once

#include <functional>
#include <memory>
#include <string>

#include "train/fit.h"

// A task prepares rows, trains nets on them and scores those, all on the worker that takes it.

namespace shoal {

/// What a task works with.
struct TaskContext {
  Device& device;
  ThreadPool& pool;
  JobControl& control;
  /// Trains one net, or takes it from a checkpoint. No other net of the job may have that key. If
  /// `own` is not null, no other device can run the net. Any body of the pool's loops may call it.
  std::function<Fit(std::string_view key, FitTask task, Device* own)> fit;
  bool resumes = false;  ///< Whether an earlier run has left some of its nets.
};

using TaskBody = std::function<void(TaskContext&)>;

struct TaskSize {
  double work = 0;        ///< In multiply-adds.
  Index nets = 1;         ///< The calls of TaskContext::fit that are expected.
  Index meter_share = 0;  ///< What it adds to Meter::done,
  Index meter_nets = 0;   ///< and to Meter::nets_done.
};

/// Runs `body`, and moves the meter on as its nets train.
void run_metered(TaskContext context, const TaskSize& size, const TaskBody& body);

/// Runs `body` with no training: each of its nets goes to `visit`, and is then not started.
void visit_nets(Device& device, ThreadPool& pool, const TaskBody& body,
                const std::function<void(std::string_view key, const FitTask&)>& visit);

/// What many tasks have in common. Each other process gets it once.
struct TaskSetup {
  std::function<std::string()> pack;
  std::shared_ptr<const void> copies{};  ///< It keeps those that were sent.
};

/// Returns a task's result.
using TaskRunner = std::function<std::string(TaskContext&)>;

/// A task that any worker can take. It may be run more than once, also on two threads at a time.
struct WorkerTask {
  TaskSize size;
  TaskRunner run;  ///< In this process.
  // For another process, where a TaskLoader makes a TaskRunner of the two:
  TaskSetup& setup;
  std::function<std::string()> pack;
};

/// Reads a packed setup, and gives what runs its packed tasks.
using TaskLoader = std::function<std::function<std::string(TaskContext&, std::string_view task)>(
    std::string_view setup)>;

struct TaskResult {
  std::string bytes;
  bool was_stopped = false;  ///< Then it has what there was so far.

  void serialize(auto& archive) { archive(bytes, was_stopped); }
};

/// Runs a task on one device. The state that it gives to `hook`, and goes on from, holds the
/// results and states of all its nets.
TaskResult run_task(Device& device, ThreadPool& pool, JobControl& control, const TaskSize& size,
                    const TaskRunner& run, CheckpointHook& hook);

}  // namespace shoal
