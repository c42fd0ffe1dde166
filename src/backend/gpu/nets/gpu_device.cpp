#include "backend/gpu/nets/gpu_device.h"

#include "backend/gpu/nets/gpu_session.h"
#include "backend/gpu/nets/gpu_swarm.h"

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

std::vector<double> GpuDevice::evaluate(const Architecture& arch, std::span<const float> weights,
                                        RowRange rows, std::span<float> outputs) {
  if (weights.empty()) return {};
  const Client client(*server_, arch);
  return server_->evaluate(client.desk, {client.store.upload(weights),
                                         std::ssize(weights) / arch.weights(), rows, outputs});
}

double GpuDevice::gradient(const Architecture& arch, std::span<const float> weights,
                           const RowSource& rows, std::span<float> gradient) {
  const auto all = BatchSlice::of_all(arch, rows.size());
  const PartialGradients found = slopes(arch, weights, rows, all);
  std::ranges::copy(found.gradients, gradient.begin());
  return found.losses.front() * all.scale;
}

PartialGradients GpuDevice::slopes(const Architecture& arch, std::span<const float> weights,
                                   const RowSource& rows, const BatchSlice& slice) {
  const Client client(*server_, arch);
  PartialGradients found;
  const Differentiation request{
      .weights = client.store.upload(weights),
      .feed = {&rows, arch.fields(), slice.shuffled, slice.seed, slice.batch.epoch, slice.bucket},
      .first = slice.batch.begin + slice.from,
      .rows = slice.to - slice.from,
      .dropout = slice.dropout,
      .dropout_key = slice.dropout_key,
      .total = client.store.reserve(Waves::total_floats(arch)),
      .terms = slice.terms,
      .sweeps = &found.sweeps};
  server_->wait_for(client.desk, &request);
  found.gradients.resize(arch.padded_weights() + 1);
  server_->read(client.desk, request.total, found.gradients);
  found.losses = {found.gradients.back()};
  found.gradients.resize(arch.weights());
  for (float& slope : found.gradients) slope = static_cast<float>(slope * slice.scale);
  return found;
}

void GpuDevice::curvature(const Architecture& arch, std::span<const float> weights,
                          const RowSource& rows, std::span<double> matrix) {
  const Bending request{weights, rows, matrix};
  server_->wait_for(server_->desk_for(arch), &request);
}

std::unique_ptr<TrainSession> GpuDevice::session(const Architecture& arch,
                                                 const OptimizerConfig& optim,
                                                 const RowSource& rows, TrainState state) {
  return std::make_unique<GpuSession>(Client(*server_, arch), optim, rows, state);
}

std::unique_ptr<DevicePopulation> GpuDevice::device_population(const Architecture& arch,
                                                               const SearchSetup& setup) {
  if (setup.optim.optimizer != Optimizer::pso) return Device::device_population(arch, setup);
  return std::make_unique<GpuSwarm>(Client(*server_, arch), setup);
}

Sweeps GpuDevice::sweeps() const {
  const std::lock_guard lock(server_->stores().mutex);
  return server_->stores().sweeps;
}

std::shared_ptr<const void> GpuDevice::hold(const Architecture& arch, const RowSource& rows) {
  return server_->stores().rows.hold(rows, arch.fields(), server_->pool());
}

}  // namespace shoal
