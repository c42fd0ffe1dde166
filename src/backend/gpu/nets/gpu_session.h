#pragma once

#include "backend/device.h"
#include "backend/gpu/nets/gpu_weights.h"
#include "nn/steps.h"

namespace shoal {

/// Its weights, slots and carry stay on the GPU, and only each step's loss comes back.
class GpuSession final : public TrainSession {
 public:
  GpuSession(const Client& client, const OptimizerConfig& optim, const RowSource& rows,
             const TrainState& state);

  const TrainClock& advance(Index most) override;
  Snapshot weights() override;
  TrainState state() override;

 private:
  Client client_;
  Steps steps_;
  TrainClock now_;
  StepRequest request_;
  ChunkStats stats_;  ///< Of the latest step.
  Index steps_wanted_ = 256;
};

}  // namespace shoal
