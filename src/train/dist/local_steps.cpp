#include "train/dist/local_steps.h"

#include <cmath>

namespace shoal {

void run_local_steps(Device& device, const Architecture& arch, const OptimizerConfig& optim,
                     const RowSource& rows, TrainState& own, LocalSteps& local_steps) {
  std::ranges::copy(local_steps.weights, own.weights.begin());
  own.step = local_steps.first;
  own.epoch_loss = local_steps.loss = 0;
  TrainClock now = own;
  const Steps steps(arch, optim, rows.size());
  const auto session = device.session(arch, optim, rows, std::move(own));
  const Index end = local_steps.first + local_steps.steps;
  while (now.step < end && std::isfinite(local_steps.loss)) {
    const double before = steps.batch(now).begin == 0 ? 0 : now.epoch_loss;
    now = session->advance(std::min(end - now.step, steps.left_in_epoch(now)));
    local_steps.loss += now.epoch_loss - before;
  }
  own = session->state();
  for (std::size_t i = 0; i < local_steps.weights.size(); ++i)
    local_steps.weights[i] = own.weights[i] - local_steps.weights[i];
}

}  // namespace shoal
