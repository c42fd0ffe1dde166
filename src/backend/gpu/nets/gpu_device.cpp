#include "backend/gpu/nets/gpu_device.h"

#include <algorithm>
#include <utility>

#include "backend/gpu/nets/gpu_weights.h"
#include "backend/gpu/nets/tensor_check.h"
#include "nn/steps.h"

namespace shoal {
namespace {

/// Its weights, slots and carry stay on the GPU, and only each step's loss comes back.
class GpuSession final : public TrainSession {
 public:
  GpuSession(const Client& client, const OptimizerConfig& optim, const RowSource& rows,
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
    values.resize(2 * client.arch.carried());
    request_.batch.carry = client.store.upload(values);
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

  Snapshot weights() override {
    return std::make_shared<GpuWeights>(client_, request_.is_sound, request_.batch.weights);
  }

  TrainState state() override {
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

 private:
  Client client_;
  Steps steps_;
  TrainClock now_;
  StepRequest request_;
  ChunkStats stats_;  ///< Of the latest steps. Only the last of them can have fallen back.
  Index steps_wanted_ = 256;
};

}  // namespace

GpuDevice::GpuDevice(std::shared_ptr<Gpu> gpu, GpuLimits limits, FiberPool& pool)
    : warning_(limits.tensor_cores ? check_tensor_cores(*gpu, *limits.tensor_cores) : "") {
  if (!warning_.empty()) limits.tensor_cores.reset();
  batcher_ = std::make_unique<LaunchBatcher>(std::move(gpu), limits, pool);
}

GpuDevice::~GpuDevice() = default;

const GpuInfo& GpuDevice::info() const {
  return batcher_->stores().gpu->info();
}

int GpuDevice::width() const {
  return static_cast<int>(std::clamp<Index>(12 * info().units, 32, 2048));
}

TensorCores GpuDevice::tensor_cores() const {
  return batcher_->stores().limits.tensor_cores;
}

std::string GpuDevice::name() const {
  return fmt::format("{} ({})", info().id, info().name);
}

std::vector<double> GpuDevice::evaluate(const Architecture& arch, std::span<const float> weights,
                                        RowRange rows, std::span<float> outputs) {
  if (weights.empty()) return {};
  const Client client(*batcher_, arch);
  return batcher_->evaluate(client.kernels, {client.store.share(weights),
                                             std::ssize(weights) / arch.weights(), rows, outputs});
}

double GpuDevice::gradient(const Architecture& arch, std::span<const float> weights,
                           const RowSource& rows, std::span<float> gradient) {
  const auto all = BatchSlice::of_all(arch, rows.size());
  const PartialGradients found = part_gradients(arch, weights, rows, all);
  std::ranges::copy(found.gradients, gradient.begin());
  return found.losses.front() * all.scale;
}

PartialGradients GpuDevice::part_gradients(const Architecture& arch, std::span<const float> weights,
                                           const RowSource& rows, const BatchSlice& slice) {
  const Client client(*batcher_, arch);
  PartialGradients found;
  const GradientRequest request{.weights = client.store.upload(weights),
                                .sampler = {&rows, arch.fields(), slice.shuffled, slice.seed,
                                            slice.batch.epoch, slice.bucket},
                                .first = slice.batch.begin + slice.from,
                                .rows = slice.to - slice.from,
                                .dropout = slice.dropout,
                                .dropout_key = slice.dropout_key,
                                .total = client.store.reserve(PartLauncher::total_floats(arch)),
                                .terms = slice.terms,
                                .stats = &found.stats};
  batcher_->wait_for(client.kernels, &request);
  found.gradients.resize(arch.padded_weights() + 1);
  batcher_->read(client.kernels, request.total, found.gradients);
  found.losses = {found.gradients.back()};
  found.gradients.resize(arch.weights());
  for (float& value : found.gradients) value = static_cast<float>(value * slice.scale);
  return found;
}

void GpuDevice::curvature(const Architecture& arch, std::span<const float> weights,
                          const RowSource& rows, std::span<double> matrix) {
  const CurvatureRequest request{weights, rows, matrix};
  batcher_->wait_for(batcher_->kernels_for(arch), &request);
}

std::unique_ptr<TrainSession> GpuDevice::session(const Architecture& arch,
                                                 const OptimizerConfig& optim,
                                                 const RowSource& rows, TrainState state) {
  return std::make_unique<GpuSession>(Client(*batcher_, arch), optim, rows, state);
}

std::unique_ptr<DevicePopulation> GpuDevice::population(const Architecture& arch,
                                                        const SearchSetup& setup) {
  const Client client(*batcher_, arch);
  if (setup.optim.optimizer == Optimizer::pso) return gpu_swarm(client, setup);
  if (auto on_device = gpu_evolution(client, setup)) return on_device;
  return Device::population(arch, setup);
}

ChunkStats GpuDevice::chunk_stats() const {
  const std::lock_guard lock(batcher_->stores().mutex);
  return batcher_->stores().stats;
}

std::shared_ptr<const void> GpuDevice::hold(const Architecture& arch, const RowSource& rows) {
  return batcher_->stores().rows.hold(rows, arch.fields(), batcher_->pool());
}

}  // namespace shoal
