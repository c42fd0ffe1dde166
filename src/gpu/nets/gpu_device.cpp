#include "gpu/nets/gpu_device.h"

#include "gpu/nets/gpu_learner.h"
#include "gpu/nets/gpu_swarm.h"

namespace shoal {

GpuDevice::GpuDevice(std::shared_ptr<Gpu> gpu, const GpuLimits& limits, FiberPool& pool)
    : server_(std::make_unique<Server>(std::move(gpu), limits, pool)) {}

GpuDevice::~GpuDevice() = default;

const GpuInfo& GpuDevice::info() const {
  return server_->stores().gpu->info();
}

int GpuDevice::width() const {
  return static_cast<int>(std::clamp<Index>(12 * info().units, 32, 2048));
}

std::string GpuDevice::name() const {
  return fmt::format("{} ({})", info().id, info().name);
}

std::vector<double> GpuDevice::evaluate(const Plan& plan, std::span<const float> weights,
                                        RowRange rows, std::span<float> outputs) {
  if (weights.empty()) return {};
  const Client client(*server_, plan);
  return server_->evaluate(client.desk, {client.store.upload(weights),
                                         std::ssize(weights) / plan.weights(), rows, outputs});
}

double GpuDevice::gradient(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                           std::span<float> gradient) {
  const auto all = BatchSlice::of_all(plan, rows.size());
  const Slopes found = slopes(plan, weights, rows, all);
  std::ranges::copy(found.gradients, gradient.begin());
  return found.losses.front() * all.scale;
}

Slopes GpuDevice::slopes(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                         const BatchSlice& slice) {
  const Client client(*server_, plan);
  Slopes found;
  const Differentiation request{
      .weights = client.store.upload(weights),
      .feed = {&rows, plan.fields(), slice.shuffled, slice.seed, slice.batch.epoch, slice.bucket},
      .first = slice.batch.begin + slice.from,
      .rows = slice.to - slice.from,
      .dropout = slice.dropout,
      .dropout_key = slice.dropout_key,
      .total = client.store.reserve(Waves::total_floats(plan)),
      .terms = slice.terms,
      .sweeps = &found.sweeps};
  server_->wait_for(client.desk, &request);
  found.gradients.resize(plan.padded_weights() + 1);
  server_->read(client.desk, request.total, found.gradients);
  found.losses = {found.gradients.back()};
  found.gradients.resize(plan.weights());
  for (float& slope : found.gradients) slope = static_cast<float>(slope * slice.scale);
  return found;
}

void GpuDevice::curvature(const Plan& plan, std::span<const float> weights, const RowSource& rows,
                          std::span<double> matrix) {
  const Bending request{weights, rows, matrix};
  server_->wait_for(server_->desk_for(plan), &request);
}

std::unique_ptr<Learner> GpuDevice::learner(const Plan& plan, const Recipe& recipe,
                                            const RowSource& rows, TrainState state) {
  return std::make_unique<GpuLearner>(Client(*server_, plan), recipe, rows, state);
}

std::unique_ptr<Flock> GpuDevice::flock(const Plan& plan, const SearchSetup& setup) {
  if (setup.recipe.optimizer != Optimizer::pso) return Device::flock(plan, setup);
  return std::make_unique<GpuSwarm>(Client(*server_, plan), setup);
}

Sweeps GpuDevice::sweeps() const {
  const std::lock_guard lock(server_->stores().mutex);
  return server_->stores().sweeps;
}

std::shared_ptr<const void> GpuDevice::hold(const Plan& plan, const RowSource& rows) {
  return server_->stores().rows.hold(rows, plan.fields(), server_->pool());
}

}  // namespace shoal
