#pragma once

#include <vector>

#include "backend/cpu/cpu_ops.h"
#include "backend/device.h"
#include "nn/steps.h"

namespace shoal {

/// A TrainSession whose state is in the host's memory. A subclass finds each batch's gradient.
class HostSession : public TrainSession {
 public:
  const TrainClock& advance(Index most) final;
  Snapshot weights() final;
  TrainState state() final;

 protected:
  HostSession(Device& device, const Architecture& arch, const OptimizerConfig& optim,
              const RowSource& rows, TrainState state);

  /// From here on the first matrix of the weights, the slots and the gradient is transposed, as
  /// BinnedOps may take it, if nothing else depends on their order. That spares each step two
  /// transposes.
  void try_to_transpose_first();

  /// Returns the batch's mean loss, and writes its gradient, which is padded like the weights.
  virtual double differentiate(const Batch& batch, Floats& gradient) = 0;

  const Architecture& arch_;
  const OptimizerConfig& optim_;
  TrainState state_;
  Steps steps_;
  bool first_is_transposed_ = false;

 private:
  /// Returns false, with the weights as they were, if the loss is not finite.
  bool step();
  /// Writes the first matrix of an array like the weights in its usual order.
  void transpose_back(const float* from, float* to) const;

  Device& device_;
  const CpuOps& ops_ = CpuOps::best();
  Index poll_steps_;
  Floats gradient_;
  std::vector<float> held_;  ///< Their values, which weight decay would move.
};

}  // namespace shoal
