#include "crew/stint.h"

#include <cmath>

namespace shoal {

void run_stint(Device& device, const Plan& plan, const Recipe& recipe, const RowSource& rows,
               TrainState& own, Stint& stint) {
  std::ranges::copy(stint.weights, own.weights.begin());
  own.step = stint.first;
  own.epoch_loss = stint.loss = 0;
  TrainClock now = own;
  const Steps steps(plan, recipe, rows.size());
  const auto learner = device.learner(plan, recipe, rows, std::move(own));
  const Index end = stint.first + stint.steps;
  while (now.step < end && std::isfinite(stint.loss)) {
    const double before = steps.batch(now).begin == 0 ? 0 : now.epoch_loss;
    now = learner->advance(std::min(end - now.step, steps.left_in_epoch(now)));
    stint.loss += now.epoch_loss - before;
  }
  own = learner->state();
  for (std::size_t i = 0; i < stint.weights.size(); ++i)
    stint.weights[i] = own.weights[i] - stint.weights[i];
}

}  // namespace shoal
