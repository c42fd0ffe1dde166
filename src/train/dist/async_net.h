#pragma once

#include "backend/forwarding_device.h"
#include "train/dist/replicas.h"

namespace shoal {

/// A device for one net, which threads and replicas train with no barrier, by a ParameterServer.
class AsyncNet final : public ForwardingDevice {
 public:
  /// How the work is divided.
  struct WorkSplit {
    /// For `workers` workers, of which the CPUs have so many threads each.
    WorkSplit(const FitTask& task, Index workers, std::span<const Index> cpu_threads);

    /// The trainers of a worker.
    [[nodiscard]] Index of(Index slots, bool is_gpu) const {
      return is_gpu ? 1 : std::min(slots, most_per_worker);
    }

    Index most_per_worker;
    /// A trainer's. Its batches are smaller, so that a step of each is about one of the task's.
    OptimizerConfig optim;
  };

  /// Whether the task asks for it, and its rows may be taken in any order.
  static bool suits(const FitTask& task) {
    return task.optim.async && takes_batches(task.optim.optimizer) &&
           task.arch.reach != Reach::series;
  }

  /// So many trainers run on `local` and `pool`. `replicas` may be null.
  AsyncNet(Device& local, ThreadPool& pool, Index local_workers, const WorkSplit& split,
           Replicas* replicas)
      : ForwardingDevice(local),
        local_(local),
        pool_(pool),
        local_workers_(local_workers),
        split_(split),
        replicas_(replicas) {}

  std::unique_ptr<TrainSession> session(const Architecture& arch, const OptimizerConfig& optim,
                                        const RowSource& rows, TrainStart start) override;

 private:
  class AsyncSession;

  Device& local_;
  ThreadPool& pool_;
  Index local_workers_;
  WorkSplit split_;
  Replicas* replicas_;
};

/// As shoal::fit() on the CPU, for a net that has all of the pool's threads to itself.
Fit fit_on_threads(Device& cpu, ThreadPool& pool, const FitTask& task, JobControl& control);

}  // namespace shoal
