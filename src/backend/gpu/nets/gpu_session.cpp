// Nets in training whose weights, slots and carry stay on the GPU.

#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/gpu/nets/epoch_launcher.h"
#include "backend/gpu/nets/gpu_weights.h"
#include "nn/steps.h"

namespace shoal {
namespace {

class GpuSession : public TrainSession {
 public:
  Snapshot weights() final { return std::make_shared<GpuWeights>(client_, is_sound_, state_); }

  TrainState state() override {
    TrainState state(optim_, std::vector<float>(client_.arch.weights()), now_.seed);
    static_cast<TrainClock&>(state) = now_;
    client_.batcher.read(client_.kernels, state_, state.weights);
    client_.batcher.read(client_.kernels, state_ + std::ssize(state.weights), state.slots);
    return state;
  }

 protected:
  /// Its weights and their two slots are followed by so many more arrays of that size.
  GpuSession(const Client& client, const OptimizerConfig& optim, const RowSource& rows,
             const TrainStart& start, Index more_arrays)
      : client_(client),
        optim_(optim),
        steps_(client.arch, optim, rows.size()),
        now_(start.clock()),
        state_(client.store.reserve((3 + more_arrays) * client.arch.padded_weights())) {
    const Index size = client.arch.padded_weights();
    const float slot = optim.optimizer == Optimizer::rprop ? optim.rate : 0;
    if (const auto* drawn = std::get_if<const InitialWeights*>(&start.from())) {
      client.store.start(state_, size, slot, **drawn);
    } else if (const auto* given = std::get_if<std::span<const float>>(&start.from())) {
      is_sound_ = are_sound(*given);
      client.store.start(state_, size, slot, *given);
    } else {
      const auto& state = std::get<TrainState>(start.from());
      is_sound_ = are_sound(state.weights);
      std::vector<float> values(3 * size);
      std::ranges::copy(state.slots, std::ranges::copy(state.weights, values.begin()).out);
      client.store.move(state_, client.store.upload(values), 3 * size);
    }
  }

  [[nodiscard]] Sampler sampler(const RowSource& rows) const {
    return {&rows, client_.arch.fields(), steps_.shuffles(), now_.seed, 0, steps_.bucket()};
  }

  Client client_;
  const OptimizerConfig& optim_;
  Steps steps_;
  TrainClock now_;
  WeightRef state_;
  bool is_sound_ = true;
};

/// One work-group trains it, and the card keeps its schedule.
class FusedSession final : public GpuSession {
 public:
  FusedSession(const Client& client, const OptimizerConfig& optim, const RowSource& rows,
               const TrainStart& start)
      : GpuSession(client, optim, rows, start, 2),
        epoch_steps_(optim.steps_per_epoch(rows.size())),
        request_{client.arch, optim, state_, sampler(rows), now_.step} {}

  const TrainClock& advance(Index most) override {
    request_.progress = {};
    request_.rule = nullptr;
    run(now_.step + std::min(most, steps_.left_in_epoch(now_)));
    return now_;
  }

  std::optional<EpochsRun> run_epochs(const EpochRule& rule, Selection& selection) override {
    if (rule.scored != nullptr &&
        (rule.scored->size() == 0 || rule.scored->size() > EpochLauncher::kMostScoredRows ||
         !client_.batcher.stores().rows.is_held(*rule.scored)))
      return std::nullopt;
    request_.rule = &rule;
    order::TrainProgress& progress = request_.progress = {};
    progress.waited = now_.step / epoch_steps_ - selection.best_epoch;
    progress.best_loss = as_float(selection.best_loss);
    if (selection.average) {
      const auto& average = dynamic_cast<const GpuWeights&>(*selection.average);
      progress.average_is_unsound = average.are_sound() ? 0 : 1;
      client_.store.move(request_.average(), average.place(), client_.arch.weights());
    }
    run(optim_.epochs * epoch_steps_);

    const Index ended = std::ssize(request_.ended);
    if (progress.waited < ended) {
      selection.best = std::make_shared<GpuWeights>(client_, true, request_.best());
      selection.best_loss = progress.best_loss;
      selection.best_epoch = now_.step / epoch_steps_ - progress.waited;
    }
    if (ended > 0 && rule.validates) {
      selection.average = std::make_shared<GpuWeights>(client_, progress.average_is_unsound == 0,
                                                       request_.average());
    }
    return EpochsRun{now_, request_.ended, progress.has_diverged != 0};
  }

 private:
  static float as_float(double value) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    return static_cast<float>(std::isfinite(value) ? std::clamp(value, -kLargest, kLargest)
                                                   : value);
  }

  void run(Index last_step) {
    order::TrainProgress& progress = request_.progress;
    progress.is_unsound = is_sound_ ? 0 : 1;
    progress.step_loss = as_float(now_.step_loss);
    progress.epoch_loss = as_float(now_.epoch_loss);
    progress.epoch_rest = as_float(now_.epoch_loss - progress.epoch_loss);
    request_.last_step = last_step;
    client_.batcher.wait_for(client_.kernels, &request_);
    const auto taken = static_cast<double>(request_.step - std::exchange(now_.step, request_.step));
    now_.beta1_power *= std::pow(optim_.beta1, taken);
    now_.beta2_power *= std::pow(optim_.beta2, taken);
    now_.step_loss = progress.step_loss;
    now_.epoch_loss = double{progress.epoch_loss} + progress.epoch_rest;
    is_sound_ = progress.is_unsound == 0;
  }

  Index epoch_steps_;
  TrainRequest request_;
};

/// Its batches are split into parts, and the host queues each step.
class PartsSession final : public GpuSession {
 public:
  PartsSession(const Client& client, const OptimizerConfig& optim, const RowSource& rows,
               const TrainStart& start)
      : GpuSession(client, optim, rows, start, 0) {
    request_.optim = &optim;
    request_.batch = {.weights = state_,
                      .sampler = sampler(rows),
                      .dropout = optim.dropout,
                      .total = client.store.reserve(PartLauncher::total_floats(client.arch)),
                      .terms = {.bptt = optim.bptt, .carries = steps_.carries()},
                      .stats = &stats_};
    if (!steps_.carries()) return;
    std::vector<float> carry;
    if (const auto* state = std::get_if<TrainState>(&start.from()))
      carry.assign(state->carry.begin(), state->carry.end());
    carry.resize(2 * client.arch.carried());
    request_.batch.carry = client.store.upload(carry);
  }

  const TrainClock& advance(Index most) override {
    const auto [epoch, begin, rows] = steps_.batch(now_);
    GradientRequest& batch = request_.batch;
    batch.sampler.epoch = epoch;
    batch.first = begin;
    batch.rows = rows;
    batch.dropout_key = steps_.dropout_key(now_);
    batch.terms.serial = now_.step < now_.serial_until;
    if (batch.terms.serial) most = std::min(most, now_.serial_until - now_.step);
    request_.last_loss = static_cast<float>(now_.step_loss);
    request_.steps.resize(std::min({most, steps_wanted_, steps_.left_in_epoch(now_)}));
    TrainClock ahead = now_;
    for (order::Step& step : request_.steps) {
      const std::uint32_t key = steps_.dropout_key(ahead);
      const UpdateStep update = steps_.pass(ahead);
      step = {update.rate,    1,  update.first_correction, update.second_correction, 0,
              update.l1_step, key};
    }

    client_.batcher.wait_for(client_.kernels, &request_);
    is_sound_ = request_.is_sound;
    // A launch takes as many as its time allows, so there is no use in preparing many more.
    const Index taken = std::ssize(request_.losses);
    if (taken < std::ssize(request_.steps) || taken == steps_wanted_) steps_wanted_ = 2 * taken;
    const ChunkStats stats = std::exchange(stats_, {});
    for (Index i = 0; i < taken; ++i) {
      if (i + 1 == taken) Steps::record(now_, stats);
      if (!steps_.record(now_, request_.losses[i])) break;
      steps_.pass(now_);
    }
    return now_;
  }

  TrainState state() override {
    TrainState state = GpuSession::state();
    if (steps_.carries()) {
      state.carry.resize(client_.arch.carried() + kVectorPad);
      client_.batcher.read(client_.kernels, request_.batch.carry,
                           std::span(state.carry).first(client_.arch.carried()));
    }
    return state;
  }

 private:
  StepRequest request_;
  ChunkStats stats_;  ///< Of the latest steps. Only the last of them can have fallen back.
  Index steps_wanted_ = 256;
};

}  // namespace

std::unique_ptr<TrainSession> gpu_session(const Client& client, const OptimizerConfig& optim,
                                          const RowSource& rows, const TrainStart& start) {
  if (LaunchBatcher::is_fused(client.kernels) &&
      optim.batch_rows(rows.size()) <= EpochLauncher::kMostRows)
    return std::make_unique<FusedSession>(client, optim, rows, start);
  return std::make_unique<PartsSession>(client, optim, rows, start);
}

}  // namespace shoal
