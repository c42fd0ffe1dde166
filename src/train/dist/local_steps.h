#pragma once

#include <vector>

#include "backend/device.h"

namespace shoal {

/// Some steps that one trainer of an asynchronous net takes by itself.
struct LocalSteps {
  Index first = 0;
  Index steps = 0;
  std::vector<float> weights{};  ///< Where it starts; afterwards, how far each has moved.
  double loss = 0;               ///< Afterwards: its batches', each times its share of an epoch.

  void serialize(Archive& archive) { archive(first, steps, weights, loss); }
};

/// Takes those steps. `own` is the trainer's state, which keeps its optimizer's moments.
void run_local_steps(Device& device, const Architecture& arch, const OptimizerConfig& optim,
                     const RowSource& rows, TrainState& own, LocalSteps& run);

}  // namespace shoal
