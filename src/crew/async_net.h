#pragma once

#include "crew/partners.h"
#include "ops/forwarding_device.h"

namespace shoal {

/// A device for one net, which threads and partners train with no barrier, round a Centre.
class AsyncNet final : public ForwardingDevice {
 public:
  /// How the work is divided.
  struct Shifts {
    /// For `lanes` lanes, of which the CPUs have so many threads each.
    Shifts(const FitTask& task, Index lanes, std::span<const Index> cpu_threads);

    /// The workers of a lane.
    [[nodiscard]] Index of(Index slots, bool is_gpu) const {
      return is_gpu ? 1 : std::min(slots, most_in_lane);
    }

    Index most_in_lane;
    /// A worker's. Its batches are smaller, so that a step of each is about one of the task's.
    Recipe recipe;
  };

  /// Whether the task asks for it, and its rows may be taken in any order.
  static bool suits(const FitTask& task) {
    return task.recipe.async && takes_batches(task.recipe.optimizer) &&
           task.plan.reach != Reach::series;
  }

  /// So many workers run on `home` and `pool`. `partners` may be null.
  AsyncNet(Device& home, ThreadPool& pool, Index home_workers, const Shifts& shifts,
           Partners* partners)
      : ForwardingDevice(home),
        home_(home),
        pool_(pool),
        home_workers_(home_workers),
        shifts_(shifts),
        partners_(partners) {}

  std::unique_ptr<Learner> learner(const Plan& plan, const Recipe& recipe, const RowSource& rows,
                                   TrainState state) override;

 private:
  class AsyncLearner;

  Device& home_;
  ThreadPool& pool_;
  Index home_workers_;
  Shifts shifts_;
  Partners* partners_;
};

/// As shoal::fit() on the CPU, for a net that has all of the pool's threads to itself.
Fit fit_on_threads(Device& cpu, ThreadPool& pool, const FitTask& task, JobControl& control);

}  // namespace shoal
