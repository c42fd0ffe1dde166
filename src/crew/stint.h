#pragma once

#include <vector>

#include "ops/device.h"

namespace shoal {

/// Some steps that one worker of an asynchronous net takes by itself.
struct Stint {
  Index first = 0;
  Index steps = 0;
  std::vector<float> weights{};  ///< Where it starts; afterwards, how far each has moved.
  double loss = 0;               ///< Afterwards: its batches', each times its share of an epoch.

  void exchange(Archive& archive) { archive(first, steps, weights, loss); }
};

/// Takes the stint's steps. `own` is the worker's state, which keeps its optimizer's moments.
void run_stint(Device& device, const Plan& plan, const Recipe& recipe, const RowSource& rows,
               TrainState& own, Stint& stint);

}  // namespace shoal
