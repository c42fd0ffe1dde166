#include "backend/cpu/host_session.h"

#include <algorithm>
#include <utility>

namespace shoal {

HostSession::HostSession(Device& device, const Architecture& arch, const OptimizerConfig& optim,
                         const RowSource& rows, TrainState state)
    : arch_(arch),
      optim_(optim),
      state_(std::move(state)),
      steps_(arch, optim, rows.size()),
      device_(device),
      poll_steps_(1 + ceil_div(kPollWork / (arch.training_work() + Architecture::kRowWork),
                               steps_.batch_rows() * rows.steps_per_row() + 16)),
      gradient_(state_.weights.size()),
      held_(arch.held.size()) {}

const TrainClock& HostSession::advance(Index most) {
  Index left = std::min(most, poll_steps_);
  while (left > 0 && step()) --left;
  return state_;
}

Snapshot HostSession::weights() {
  return host_weights(device_, arch_, std::span(state_.weights).first(arch_.weights()));
}

bool HostSession::step() {
  const double loss = differentiate(steps_.batch(state_), gradient_);
  const bool loss_rose = loss > state_.step_loss;
  if (!steps_.record(state_, loss)) return false;

  UpdateStep update = steps_.pass(state_);
  update.loss_rose = loss_rose ? 1 : 0;
  for (std::size_t i = 0; i < held_.size(); ++i) {
    gradient_[arch_.held[i]] = 0;
    held_[i] = state_.weights[arch_.held[i]];
  }
  const Index size = std::ssize(gradient_);
  if (optim_.clip > 0) {
    const double norm = ops_.norm(size, gradient_.data());
    if (norm > optim_.clip) update.gradient_scale = static_cast<float>(optim_.clip / norm);
  }
  ops_.update(optim_, update, size, gradient_.data(), state_.weights.data(), state_.slots.data());
  if (update.l1_step > 0)
    ops_.soft_threshold(arch_.layers.front().bias_offset(), update.l1_step, state_.weights.data());
  for (std::size_t i = 0; i < held_.size(); ++i) state_.weights[arch_.held[i]] = held_[i];
  return true;
}

}  // namespace shoal
