#include "backend/gpu/nets/launch_batcher.h"

#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "backend/gpu/gpu_ops.h"
#include "backend/gpu/nets/fused_source.h"
#include "backend/gpu/nets/requests.h"
#include "backend/gpu/nets/runner.h"
#include "nn/layers/curvature.h"

namespace shoal {
namespace {

/// A row takes thousands of times more arithmetic here than bytes, so the rows are always streamed.
void gpu_curvature(const Stores& stores, const Architecture& arch,
                   const CurvatureRequest& request) {
  constexpr Index kTileRows = 1024;
  constexpr Index kSummedRows = 8 * kTileRows;  // Longer sums continue in double.
  const Index count = request.rows.size();
  const Index tile_rows = std::min(kTileRows, count);
  const GpuOps ops(stores.gpu, Formulas(arch), stores.limits.tensor_cores);
  Network network(ops, arch, 1, tile_rows);
  Curvature curvature(ops, network, tile_rows);
  Scratch<float> weights(*stores.gpu);
  Scratch<float> panels(*stores.gpu);
  std::vector<double> total(Curvature::size(arch.weights()));
  Pass pass{.weights = weights.upload(request.weights)};
  std::vector<Index> rows;
  for (Index first = 0; first < count; first += tile_rows) {
    pass.rows = std::min(tile_rows, count - first);
    pass.add_gradient = first % kSummedRows > 0;
    rows.resize(pass.rows);
    std::iota(rows.begin(), rows.end(), first);
    curvature.run(pass, request.rows, rows, panels.reserve(std::ssize(total)));
    if (const Index end = first + pass.rows; end == count || end % kSummedRows == 0)
      std::ranges::transform(total, panels.download(std::ssize(total)), total.begin(), std::plus());
  }
  Curvature::unpack(total, arch, count, request.matrix);
}

}  // namespace

struct LaunchBatcher::NetKernels {
  /// Builds the kernels, so it is left until the first request.
  void open(Stores& stores) {
    if (runner) return;
    runner = arch.reads_steps() ? stepped_runner(stores, arch) : fused_runner(stores, arch);
    if (!runner) runner = layered_runner(stores, arch);
    parts.emplace(stores, arch, *runner);
    steps.emplace(stores, arch, *runner, *parts);
    if (arch.held.empty()) return;
    std::vector<float> mask(arch.weights(), 1);
    for (const Index weight : arch.held) mask[weight] = 0;
    movable.upload(mask);
  }

  Architecture arch;
  Scratch<float> movable;
  std::unique_ptr<Runner> runner{};
  std::optional<PartLauncher> parts{};
  std::optional<StepLauncher> steps{};
};

LaunchBatcher::LaunchBatcher(std::shared_ptr<Gpu> gpu, const GpuLimits& limits, FiberPool& pool)
    : pool_(pool), stores_(std::move(gpu), limits, pool.size()), service_([this] { serve(); }) {}

LaunchBatcher::~LaunchBatcher() = default;

LaunchBatcher::NetKernels& LaunchBatcher::kernels_for(const Architecture& arch) {
  const std::lock_guard lock(mutex_);
  for (const auto& kernels : kernels_) {
    if (kernels->arch == arch) return *kernels;
  }
  return *kernels_.emplace_back(
      std::make_unique<NetKernels>(NetKernels{arch, Scratch<float>(*stores_.gpu)}));
}

void LaunchBatcher::wait_for(NetKernels& kernels, Request request) {
  Ticket ticket{kernels, request};
  std::unique_lock lock(mutex_);
  queue_.push_back(&ticket);
  while (!ticket.is_done) {
    lock.unlock();
    pool_.wait_for(service_);
    lock.lock();
  }
  if (failure_) std::rethrow_exception(failure_);
}

std::vector<double> LaunchBatcher::evaluate(NetKernels& kernels, ScoreRequest request) {
  std::vector<double> losses(request.nets);
  if (request.nets == 0 || request.rows.size() == 0) return losses;
  wait_for(kernels, &request);
  const Index width = kernels.arch.loss_sums();
  for (Index net = 0; net < request.nets; ++net)
    losses[net] = kernels.arch.mean_loss(std::span(request.sums).subspan(net * width, width),
                                         request.rows.size());
  return losses;
}

void LaunchBatcher::read(NetKernels& kernels, const WeightRef& from, std::span<float> to) {
  const WeightStore::Reading reading{from, to};
  wait_for(kernels, &reading);
}

void LaunchBatcher::build(std::span<NetKernels* const> nets) {
  std::set<std::string> distinct{parts_source()};
  for (const NetKernels* kernels : nets) {
    if (auto source =
            fused_source(kernels->arch, stores_.limits.local_bytes, stores_.limits.tensor_cores))
      distinct.insert(std::move(*source));
  }
  const std::vector sources(distinct.begin(), distinct.end());
  stores_.helpers.for_each(std::ssize(sources),
                           [&](Index i) { (void)stores_.gpu->program(sources[i]); });
}

void LaunchBatcher::serve() {
  const std::lock_guard device(stores_.mutex);
  std::unique_lock lock(mutex_);
  const std::vector<Ticket*> tickets = std::exchange(queue_, {});
  std::exception_ptr failure = failure_;
  lock.unlock();
  try {
    if (!failure) {
      std::map<NetKernels*, std::vector<Ticket*>> by_net;
      std::vector<NetKernels*> unopened;
      for (Ticket* ticket : tickets) {
        std::vector<Ticket*>& own = by_net[&ticket->kernels];
        const bool runs = !std::holds_alternative<const CurvatureRequest*>(ticket->request);
        if (own.empty() && runs && !ticket->kernels.runner) unopened.push_back(&ticket->kernels);
        own.push_back(ticket);
      }
      if (!unopened.empty()) build(unopened);
      stores_.weights.send();
      for (const auto& [kernels, own] : by_net) serve(*kernels, own);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  failure_ = failure;
  for (Ticket* ticket : tickets) ticket->is_done = true;
}

void LaunchBatcher::serve(NetKernels& kernels, std::span<Ticket* const> tickets) {
  std::vector<ScoreRequest*> scores;
  std::vector<const GradientRequest*> gradients;
  std::map<float, std::vector<StepRequest*>> steps;  // By dropout.
  std::vector<WeightStore::Reading> readings;
  for (const Ticket* ticket : tickets) {
    const Request& request = ticket->request;
    if (const auto* own = std::get_if<ScoreRequest*>(&request)) scores.push_back(*own);
    if (const auto* own = std::get_if<const GradientRequest*>(&request)) gradients.push_back(*own);
    if (const auto* own = std::get_if<StepRequest*>(&request))
      steps[(*own)->batch.dropout].push_back(*own);
    if (const auto* own = std::get_if<const WeightStore::Reading*>(&request))
      readings.push_back(**own);
    if (const auto* own = std::get_if<const CurvatureRequest*>(&request))
      gpu_curvature(stores_, kernels.arch, **own);
  }
  stores_.weights.read(readings);
  if (scores.empty() && gradients.empty() && steps.empty()) return;

  kernels.open(stores_);
  kernels.parts->score(scores);
  if (!gradients.empty()) kernels.parts->differentiate(gradients, kernels.movable.data());
  for (const auto& [dropout, own] : steps) kernels.steps->take(own, kernels.movable.data());

  // The latest architecture keeps its tiles, and the others as far as there is room.
  const std::lock_guard lock(mutex_);
  Index kept = kernels.runner->floats_kept();
  for (const auto& other : kernels_) {
    if (other.get() == &kernels || !other->runner) continue;
    kept += other->runner->floats_kept();
    if (kept > 2 * stores_.limits.scratch) other->runner->release();
  }
}

}  // namespace shoal
