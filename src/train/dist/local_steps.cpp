#include "train/dist/local_steps.h"

#include <cmath>

namespace shoal {

void run_local_steps(Device& device, const Architecture& arch, const OptimizerConfig& optim,
                     const RowSource& rows, TrainState& own, LocalSteps& run) {
  std::ranges::copy(run.weights, own.weights.begin());
  own.step = run.first;
  own.epoch_loss = run.loss = 0;
  TrainClock now = own;
  const Steps steps(arch, optim, rows.size());
  const auto session = device.session(arch, optim, rows, std::move(own));
  const Index end = run.first + run.steps;
  while (now.step < end && std::isfinite(run.loss)) {
    const double before = steps.batch(now).begin == 0 ? 0 : now.epoch_loss;
    now = session->advance(std::min(end - now.step, steps.left_in_epoch(now)));
    run.loss += now.epoch_loss - before;
  }
  own = session->state();
  for (std::size_t i = 0; i < run.weights.size(); ++i)
    run.weights[i] = own.weights[i] - run.weights[i];
}

}  // namespace shoal
