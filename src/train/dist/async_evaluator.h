#pragma once

#include "backend/forwarding_device.h"
#include "train/dist/replicas.h"

namespace shoal {

/// A device for one swarm with no barrier. It sends each particle to a replica that has room, while
/// the body that asked sleeps. So each device scores as many as its speed allows.
class AsyncEvaluator final : public ForwardingDevice {
 public:
  AsyncEvaluator(Device& local, FiberPool& pool, const FitTask& task, Replicas& replicas)
      : ForwardingDevice(local), pool_(pool), task_(task), replicas_(replicas) {}

  /// The particles that such a worker should have. One waits behind each that a core runs.
  static Index room_of(Index slots, bool is_gpu) { return is_gpu ? slots : 2 * slots; }

  std::vector<double> evaluate(const Architecture& arch, std::span<const float> weights,
                               RowRange rows, std::span<float> outputs) override;

 private:
  std::optional<Replicas::ReplicaState> take_room();

  FiberPool& pool_;
  const FitTask& task_;
  Replicas& replicas_;
  std::mutex mutex_;                ///< For the next.
  std::map<Index, Index> pending_;  ///< By worker.
};

}  // namespace shoal
