#include "backend/gpu/nets/gpu_device.h"

#include <algorithm>
#include <utility>

#include "backend/gpu/nets/gpu_weights.h"

namespace shoal {

GpuDevice::GpuDevice(std::shared_ptr<Gpu> gpu, const GpuLimits& limits, FiberPool& pool)
    : batcher_(std::make_unique<LaunchBatcher>(std::move(gpu), limits, pool)) {}

GpuDevice::~GpuDevice() = default;

const GpuInfo& GpuDevice::info() const {
  return batcher_->stores().gpu->info();
}

int GpuDevice::width() const {
  return static_cast<int>(std::clamp<Index>(12 * info().units, 32, kMostWidth));
}

TensorCores GpuDevice::tensor_cores() const {
  std::ignore = warning();
  return batcher_->stores().limits.tensor_cores;
}

const std::string& GpuDevice::warning() const {
  return batcher_->tensor_warning();
}

std::string GpuDevice::name() const {
  return fmt::format("{} ({})", info().id, info().name);
}

std::vector<double> GpuDevice::evaluate(const Architecture& arch, std::span<const float> weights,
                                        RowRange rows, std::span<float> outputs) {
  if (weights.empty()) return {};
  const Client client(*batcher_, arch);
  const auto held = batcher_->stores().rows.hold_recipe(rows.source, arch.fields());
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
                                                 const RowSource& rows, TrainStart start) {
  return gpu_session(Client(*batcher_, arch), optim, rows, start);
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
