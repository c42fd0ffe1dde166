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
  const auto own = std::span(state_.weights).first(arch_.weights());
  if (!first_is_transposed_) return host_weights(device_, arch_, own);
  std::vector<float> usual(own.begin(), own.end());
  transpose_back(own.data(), usual.data());
  return host_weights(device_, arch_, usual);
}

TrainState HostSession::state() {
  TrainState usual = state_;
  if (!first_is_transposed_) return usual;
  transpose_back(state_.weights.data(), usual.weights.data());
  for (std::size_t at = 0; at < usual.slots.size(); at += gradient_.size())
    transpose_back(&state_.slots[at], &usual.slots[at]);
  return usual;
}

void HostSession::try_to_transpose_first() {
  const LayerConfig& first = arch_.layers.front();
  first_is_transposed_ = first.outputs % kVectorPad == 0 && held_.empty() && optim_.clip == 0;
  if (!first_is_transposed_) return;
  for (Floats* arrays : {&state_.weights, &state_.slots}) {
    Floats usual = *arrays;
    for (std::size_t at = 0; at < usual.size(); at += gradient_.size()) {
      ops_.from_steps({1, first.inputs, first.outputs}, {first.inputs}, {&usual[at], first.inputs},
                      {&(*arrays)[at], first.outputs});
    }
  }
}

void HostSession::transpose_back(const float* from, float* to) const {
  const LayerConfig& first = arch_.layers.front();
  ops_.to_steps({1, first.inputs, first.outputs}, {first.inputs},
                {const_cast<float*>(from), first.outputs}, {to, first.inputs});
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
  ops_.update(optim_, update, size, update.l1_step > 0 ? arch_.layers.front().bias_offset() : 0,
              gradient_.data(), state_.weights.data(), state_.slots.data());
  for (std::size_t i = 0; i < held_.size(); ++i) state_.weights[arch_.held[i]] = held_[i];
  return true;
}

}  // namespace shoal
