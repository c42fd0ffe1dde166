#include "cpu/host_learner.h"

#include <algorithm>
#include <utility>

namespace shoal {

HostLearner::HostLearner(Device& device, const Plan& plan, const Recipe& recipe,
                         const RowSource& rows, TrainState state)
    : plan_(plan),
      recipe_(recipe),
      state_(std::move(state)),
      steps_(plan, recipe, rows.size()),
      device_(device),
      leg_steps_(1 + ceil_div(kLegWork / (plan.training_work() + Plan::kRowWork),
                              steps_.batch_rows() * rows.steps_per_row() + 16)),
      gradient_(state_.weights.size()),
      held_(plan.held.size()) {}

const TrainClock& HostLearner::advance(Index most) {
  Index left = std::min(most, leg_steps_);
  while (left > 0 && step()) --left;
  return state_;
}

Snapshot HostLearner::weights() {
  return host_weights(device_, plan_, std::span(state_.weights).first(plan_.weights()));
}

bool HostLearner::step() {
  const double loss = differentiate(steps_.batch(state_), gradient_);
  const bool loss_rose = loss > state_.step_loss;
  if (!steps_.record(state_, loss)) return false;

  UpdateStep update = steps_.pass(state_);
  update.loss_rose = loss_rose ? 1 : 0;
  for (std::size_t i = 0; i < held_.size(); ++i) {
    gradient_[plan_.held[i]] = 0;
    held_[i] = state_.weights[plan_.held[i]];
  }
  const Index size = std::ssize(gradient_);
  if (recipe_.clip > 0) {
    const double norm = ops_.norm(size, gradient_.data());
    if (norm > recipe_.clip) update.gradient_scale = static_cast<float>(recipe_.clip / norm);
  }
  ops_.update(recipe_, update, size, gradient_.data(), state_.weights.data(), state_.slots.data());
  for (std::size_t i = 0; i < held_.size(); ++i) state_.weights[plan_.held[i]] = held_[i];
  return true;
}

}  // namespace shoal
