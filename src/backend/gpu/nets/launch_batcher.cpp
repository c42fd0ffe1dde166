#include "backend/gpu/nets/launch_batcher.h"

#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "backend/gpu/gpu_ops.h"
#include "backend/gpu/nets/fused_source.h"
#include "backend/gpu/nets/requests.h"
#include "backend/gpu/nets/runner.h"
#include "backend/gpu/nets/tensor_check.h"
#include "base/append.h"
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
  const GpuOps ops(stores.gpu, Formulas::with_usual(arch), stores.limits.tensor_cores);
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
    runner = source               ? fused_runner(stores, arch, *source)
             : arch.reads_steps() ? stepped_runner(stores, arch)
                                  : layered_runner(stores, arch);
    parts.emplace(stores, arch, *runner);
    steps.emplace(stores, arch, *parts);
    if (arch.held.empty()) return;
    std::vector<float> mask(arch.weights(), 1);
    for (const Index weight : arch.held) mask[weight] = 0;
    movable.upload(mask);
  }

  Architecture arch;
  std::optional<FusedSource> source;  ///< Of its fused kernels, if it has any.
  Scratch<float> movable;
  const Program* program = nullptr;  ///< That of its fused steps, once it has taken any.
  std::unique_ptr<Runner> runner{};
  std::optional<PartLauncher> parts{};
  std::optional<StepLauncher> steps{};
};

LaunchBatcher::LaunchBatcher(std::shared_ptr<Gpu> gpu, const GpuLimits& limits, FiberPool& pool)
    : pool_(pool), stores_(std::move(gpu), limits, pool.size()), service_([this] { serve(); }) {
  tensor_warning_ = std::async(std::launch::async, [this] {
    TensorCores& cores = stores_.limits.tensor_cores;
    std::string warning = cores ? check_tensor_cores(*stores_.gpu, *cores) : "";
    if (!warning.empty()) cores.reset();
    return warning;
  });
  // If that fails, so does the next attempt, which a request makes.
  common_program_ =
      std::async(std::launch::async, [this] { (void)stores_.gpu->program(parts_source()); });
}

LaunchBatcher::~LaunchBatcher() = default;

LaunchBatcher::NetKernels& LaunchBatcher::kernels_for(const Architecture& arch) {
  std::ignore = tensor_warning();
  const Index weights = arch.weights();
  const auto find = [&]() -> NetKernels* {
    for (auto [known, end] = kernels_.equal_range(weights); known != end; ++known) {
      if (known->second->arch == arch) return known->second.get();
    }
    return nullptr;
  };
  {
    const std::shared_lock reading(mutex_);
    if (NetKernels* known = find()) return *known;
  }
  const std::lock_guard lock(mutex_);
  if (NetKernels* known = find()) return *known;
  const GpuLimits& limits = stores_.limits;
  auto source = arch.reads_steps() ? std::nullopt
                                   : fused_source(arch, limits.local_bytes, limits.tensor_cores);
  return *kernels_
              .emplace(weights, std::make_unique<NetKernels>(NetKernels{
                                    arch, std::move(source), Scratch<float>(*stores_.gpu)}))
              ->second;
}

bool LaunchBatcher::is_fused(const NetKernels& kernels) {
  return kernels.source.has_value();
}

void LaunchBatcher::wait_for(NetKernels& kernels, Request request) {
  Ticket ticket{kernels, request};
  queues_.own()->push_back(&ticket);
  while (!ticket.is_done) pool_.wait_for(service_);
  stores_.weights.release_sent();
  if (ticket.failure) std::rethrow_exception(ticket.failure);
}

std::vector<double> LaunchBatcher::evaluate(NetKernels& kernels, ScoreRequest request) {
  std::vector<double> losses(request.nets);
  if (request.nets == 0 || request.rows.size() == 0) return losses;
  wait_for(kernels, &request);
  const Index width = kernels.arch.loss_sums();
  const float scale = 1 / static_cast<float>(request.rows.size() * kernels.arch.targets());
  for (Index net = 0; net < request.nets; ++net) {
    const auto sums = std::span(request.sums).subspan(net * width, width);
    // kernels/epochs.cl must find the same float.
    losses[net] = width == 1 && std::abs(sums[0]) <= std::numeric_limits<float>::max()
                      ? static_cast<float>(sums[0]) * scale
                      : kernels.arch.mean_loss(sums, request.rows.size());
  }
  return losses;
}

void LaunchBatcher::read(NetKernels& kernels, const WeightRef& from, std::span<float> to) {
  const WeightStore::Reading reading{from, to};
  wait_for(kernels, &reading);
}

void LaunchBatcher::build(std::span<Ticket* const> tickets) {
  std::set<std::string> distinct;
  for (const Ticket* ticket : tickets) {
    const NetKernels& kernels = ticket->kernels;
    const Request& request = ticket->request;
    const std::optional<FusedSource>& fused = kernels.source;
    if (!fused) {
      distinct.insert(
          GpuOps::source(Formulas::with_usual(kernels.arch), stores_.limits.tensor_cores));
      continue;
    }
    // A net that finds gradients will be scored too.
    distinct.insert(fused->steps());
    if (std::holds_alternative<const GradientRequest*>(request) ||
        std::holds_alternative<StepRequest*>(request))
      distinct.insert(fused->gradients());
  }
  const std::vector sources(distinct.begin(), distinct.end());
  stores_.helpers.for_each(std::ssize(sources),
                           [&](Index i) { (void)stores_.gpu->program(sources[i]); });
}

void LaunchBatcher::serve() {
  const std::lock_guard device(stores_.mutex);
  std::vector<Ticket*> tickets = std::exchange(held_back_, {});
  for (const auto& queue : queues_.all()) {
    append(tickets, *queue);
    queue->clear();
  }
  try {
    if (!failure_) {
      std::map<NetKernels*, std::vector<Ticket*>> by_net;
      std::vector<Ticket*> unopened;
      std::vector<WeightStore::Reading> readings;
      for (Ticket* ticket : tickets) {
        if (const auto* reading = std::get_if<const WeightStore::Reading*>(&ticket->request)) {
          readings.push_back(**reading);
          continue;
        }
        std::vector<Ticket*>& own = by_net[&ticket->kernels];
        const bool runs = !std::holds_alternative<const CurvatureRequest*>(ticket->request);
        if (own.empty() && runs && !ticket->kernels.runner) unopened.push_back(ticket);
        own.push_back(ticket);
      }
      if (!unopened.empty()) build(unopened);
      stores_.rows.catch_up();
      stores_.weights.read(readings);
      for (const auto& [kernels, own] : by_net) serve(*kernels, own);
      train_fused(tickets);
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
  for (Ticket* ticket : tickets) {
    if (std::exchange(ticket->is_held_back, false) && !failure_) {
      held_back_.push_back(ticket);
      continue;
    }
    ticket->failure = failure_;
    ticket->is_done = true;
  }
}

void LaunchBatcher::serve(NetKernels& kernels, std::span<Ticket* const> tickets) {
  std::vector<ScoreRequest*> scores;
  std::vector<const GradientRequest*> gradients;
  std::map<float, std::vector<StepRequest*>> steps;  // By dropout.
  for (const Ticket* ticket : tickets) {
    const Request& request = ticket->request;
    if (const auto* own = std::get_if<ScoreRequest*>(&request)) scores.push_back(*own);
    if (const auto* own = std::get_if<const GradientRequest*>(&request)) gradients.push_back(*own);
    if (const auto* own = std::get_if<StepRequest*>(&request))
      steps[(*own)->batch.dropout].push_back(*own);
    if (const auto* own = std::get_if<const CurvatureRequest*>(&request))
      gpu_curvature(stores_, kernels.arch, **own);
  }
  if (scores.empty() && gradients.empty() && steps.empty()) return;

  kernels.open(stores_);
  kernels.parts->score(scores);
  if (!gradients.empty()) kernels.parts->differentiate(gradients, kernels.movable.data());
  for (const auto& [dropout, own] : steps) kernels.steps->take(own, kernels.movable.data());

  if (kernels.source) return;
  // The latest architecture keeps its tiles, and the others as far as there is room.
  const std::shared_lock lock(mutex_);
  Index kept = kernels.runner->floats_kept();
  for (const auto& [weights, other] : kernels_) {
    if (other.get() == &kernels || !other->runner) continue;
    kept += other->runner->floats_kept();
    if (kept > 2 * stores_.limits.scratch) other->runner->release();
  }
}

void LaunchBatcher::train_fused(std::span<Ticket* const> tickets) {
  // By their program, held weights and dropout.
  std::map<std::tuple<const Program*, const float*, float>, std::vector<Ticket*>> batches;
  bool had_other_work = false;
  for (Ticket* ticket : tickets) {
    TrainRequest* const* request = std::get_if<TrainRequest*>(&ticket->request);
    if (request == nullptr) {
      had_other_work = true;
      continue;
    }
    NetKernels& kernels = ticket->kernels;
    kernels.open(stores_);
    if (kernels.program == nullptr)
      kernels.program = &stores_.gpu->program(kernels.source.value().steps());
    batches[{kernels.program, kernels.movable.data(), (*request)->optim.dropout}].push_back(ticket);
  }
  // A few nets take as long as a card full of them. So they wait while the card has other work,
  // which often brings more like them. But they do not wait long, or they could not be saved or
  // stopped.
  constexpr int kMostTimesPassedOver = 12;
  const Index full = 3 * stores_.gpu->info().units;
  Index largest = 0;
  for (const auto& [key, own] : batches) largest = std::max(largest, std::ssize(own));
  const Index enough = had_other_work ? full : std::min(largest, full);
  for (const auto& [key, own] : batches) {
    if (std::ssize(own) < enough && own.front()->times_passed_over < kMostTimesPassedOver) {
      for (Ticket* ticket : own) {
        ticket->is_held_back = true;
        ++ticket->times_passed_over;
      }
      continue;
    }
    std::vector<TrainRequest*> requests;
    requests.reserve(own.size());
    for (const Ticket* ticket : own) requests.push_back(std::get<TrainRequest*>(ticket->request));
    const auto [program, movable, dropout] = key;
    epoch_launchers_.try_emplace(program, stores_, *program, requests.front()->arch)
        .first->second.take(requests, movable);
  }
}

}  // namespace shoal
