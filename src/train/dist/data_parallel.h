#pragma once

#include "backend/forwarding_device.h"
#include "base/part_sums.h"
#include "train/dist/batch_partitioner.h"
#include "train/dist/replicas.h"

namespace shoal {

/// A device for one net or swarm, which shares each gradient's rows, or each generation's
/// candidates, with replicas. All else runs locally. One thread calls it.
///
/// Rows are shared in the CPU's own parts, which are added in their order. So CPUs of one
/// instruction set give the bits of one alone, however the parts are shared.
class DataParallel final : public ForwardingDevice {
 public:
  /// Whether a step is long enough to repay the messages.
  static bool splits_rows(const FitTask& task);

  /// Unless `local_works`, it takes only what a failed replica leaves.
  DataParallel(Device& local, bool local_works, FiberPool& pool, const FitTask& task,
               Replicas& replicas)
      : ForwardingDevice(local),
        local_(local),
        local_works_(local_works),
        pool_(pool),
        task_(task),
        replicas_(replicas) {}

  std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                               RowRange rows, std::span<float> outputs) override;
  double gradient(const Architecture& arch, std::span<const float> weights, const RowSource& rows,
                  std::span<float> gradient) override;
  std::unique_ptr<TrainSession> session(const Architecture& arch, const OptimizerConfig& optim,
                                        const RowSource& rows, TrainStart start) override;
  std::unique_ptr<DevicePopulation> population(const Architecture& arch,
                                               const SearchSetup& setup) override {
    return host_population(*this, arch, setup);
  }

  /// The time for which the local device has waited for replicas.
  [[nodiscard]] double waited_seconds() const { return waited_; }

 private:
  class SplitSession;

  /// How items first .. first+count-1 of some work are done, by a replica or locally.
  template <class Result>
  struct Work {
    Index items;
    double item_work;
    Message::Kind kind;
    std::function<std::string(Index first, Index count)> request;
    std::function<Result(Index first, Index count)> run_locally;
    const RowSource* rows = nullptr;
  };

  /// The results of all items, in their order, some together.
  template <class Result>
  std::vector<Result> share(const Work<Result>& work);
  /// Writes the whole slice's gradient, and returns the sum of its losses.
  double backprop(std::span<const float> weights, const BatchSlice& whole,
                  std::span<float> gradient, ChunkStats& stats);

  Device& local_;
  bool local_works_;
  FiberPool& pool_;
  const FitTask& task_;
  Replicas& replicas_;
  BatchPartitioner partitioner_;
  PartSums sums_;
  Stopwatch clock_;
  double waited_ = 0;
};

}  // namespace shoal
