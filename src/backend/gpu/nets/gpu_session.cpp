#include "backend/gpu/nets/gpu_session.h"

#include <algorithm>
#include <utility>

namespace shoal {

GpuSession::GpuSession(const Client& client, const OptimizerConfig& optim, const RowSource& rows,
                       const TrainState& state)
    : client_(client), steps_(client.arch, optim, rows.size()), now_(state) {
  std::vector<float> values(3 * state.weights.size());
  std::ranges::copy(state.slots, std::ranges::copy(state.weights, values.begin()).out);
  request_.optim = &optim;
  request_.is_sound = are_sound(state.weights);
  request_.batch = {
      .weights = client.store.upload(values),
      .sampler = {&rows, client.arch.fields(), steps_.shuffles(), state.seed, 0, steps_.bucket()},
      .dropout = optim.dropout,
      .total = client.store.reserve(PartLauncher::total_floats(client.arch)),
      .terms = {.bptt = optim.bptt, .carries = steps_.carries()},
      .stats = &stats_};
  if (!steps_.carries()) return;
  values.assign(state.carry.begin(), state.carry.end());
  values.resize(client.arch.carried());
  request_.batch.carry = client.store.upload(values);
}

const TrainClock& GpuSession::advance(Index most) {
  const auto [epoch, begin, rows] = steps_.batch(now_);
  GradientRequest& batch = request_.batch;
  batch.sampler.epoch = epoch;
  batch.first = begin;
  batch.rows = rows;
  batch.dropout_key = steps_.dropout_key(now_);
  batch.terms.serial = now_.step < now_.serial_until;
  request_.last_loss = static_cast<float>(now_.step_loss);
  request_.steps.resize(std::min({most, steps_wanted_, steps_.left_in_epoch(now_)}));
  TrainClock ahead = now_;
  for (order::Step& step : request_.steps) {
    const std::uint32_t key = steps_.dropout_key(ahead);
    const UpdateStep update = steps_.pass(ahead);
    step = {update.rate, 1, update.first_correction, update.second_correction, 0, key};
  }

  client_.batcher.wait_for(client_.kernels, &request_);
  Steps::record(now_, std::exchange(stats_, {}));
  // A launch takes as many as its time allows, so there is no use in preparing many more.
  const Index taken = std::ssize(request_.losses);
  if (taken < std::ssize(request_.steps) || taken == steps_wanted_) steps_wanted_ = 2 * taken;
  for (const float loss : request_.losses) {
    if (!steps_.record(now_, loss)) break;
    steps_.pass(now_);
  }
  return now_;
}

Snapshot GpuSession::weights() {
  return std::make_shared<GpuWeights>(client_, request_.is_sound, request_.batch.weights);
}

TrainState GpuSession::state() {
  TrainState state(*request_.optim, std::vector<float>(client_.arch.weights()), now_.seed);
  static_cast<TrainClock&>(state) = now_;
  client_.batcher.read(client_.kernels, request_.batch.weights, state.weights);
  client_.batcher.read(client_.kernels, request_.batch.weights + std::ssize(state.weights),
                       state.slots);
  if (steps_.carries()) {
    state.carry.resize(client_.arch.carried() + kVectorPad);
    client_.batcher.read(client_.kernels, request_.batch.carry,
                         std::span(state.carry).first(client_.arch.carried()));
  }
  return state;
}

}  // namespace shoal
