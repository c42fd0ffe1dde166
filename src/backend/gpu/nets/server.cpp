#include "backend/gpu/nets/server.h"

#include <map>
#include <optional>

#include "backend/gpu/nets/gpu_curvature.h"

namespace shoal {

struct Server::Desk {
  /// Builds the kernels, so it is left until the first request.
  void open(Stores& stores) {
    if (runner) return;
    runner = arch.reads_steps() ? stepped_runner(stores, arch) : fused_runner(stores, arch);
    if (!runner) runner = layered_runner(stores, arch);
    waves.emplace(stores, arch, *runner);
    stints.emplace(stores, arch, *runner, *waves);
    if (arch.held.empty()) return;
    std::vector<float> mask(arch.weights(), 1);
    for (const Index weight : arch.held) mask[weight] = 0;
    movable.upload(mask);
  }

  Architecture arch;
  Scratch<float> movable;
  std::unique_ptr<Runner> runner{};
  std::optional<Waves> waves{};
  std::optional<Stints> stints{};
};

Server::Server(std::shared_ptr<Gpu> gpu, const GpuLimits& limits, FiberPool& pool)
    : pool_(pool), stores_(std::move(gpu), limits, pool.size()), service_([this] { serve(); }) {}

Server::~Server() = default;

Server::Desk& Server::desk_for(const Architecture& arch) {
  const std::lock_guard lock(mutex_);
  for (const auto& desk : desks_) {
    if (desk->arch == arch) return *desk;
  }
  return *desks_.emplace_back(std::make_unique<Desk>(Desk{arch, Scratch<float>(*stores_.gpu)}));
}

void Server::wait_for(Desk& desk, Request request) {
  Ticket ticket{desk, request};
  std::unique_lock lock(mutex_);
  queue_.push_back(&ticket);
  while (!ticket.is_done) {
    lock.unlock();
    pool_.wait_for(service_);
    lock.lock();
  }
  if (failure_) std::rethrow_exception(failure_);
}

std::vector<double> Server::evaluate(Desk& desk, Scoring scoring) {
  std::vector<double> losses(scoring.nets);
  if (scoring.nets == 0 || scoring.rows.size() == 0) return losses;
  wait_for(desk, &scoring);
  const Index width = desk.arch.loss_sums();
  for (Index net = 0; net < scoring.nets; ++net)
    losses[net] = desk.arch.mean_loss(std::span(scoring.sums).subspan(net * width, width),
                                      scoring.rows.size());
  return losses;
}

void Server::read(Desk& desk, const Place& from, std::span<float> to) {
  const WeightStore::Reading reading{from, to};
  wait_for(desk, &reading);
}

void Server::serve() {
  const std::lock_guard device(stores_.mutex);
  std::unique_lock lock(mutex_);
  const std::vector<Ticket*> tickets = std::exchange(queue_, {});
  std::exception_ptr failure = failure_;
  lock.unlock();
  try {
    if (!failure) {
      stores_.weights.send();
      std::map<Desk*, std::vector<Ticket*>> by_desk;
      for (Ticket* ticket : tickets) by_desk[&ticket->desk].push_back(ticket);
      for (const auto& [desk, own] : by_desk) serve(*desk, own);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  failure_ = failure;
  for (Ticket* ticket : tickets) ticket->is_done = true;
}

void Server::serve(Desk& desk, std::span<Ticket* const> tickets) {
  std::vector<Scoring*> scorings;
  std::vector<const Differentiation*> differentiations;
  std::map<float, std::vector<Stepping*>> steppings;  // By dropout.
  std::vector<WeightStore::Reading> readings;
  for (const Ticket* ticket : tickets) {
    const Request& request = ticket->request;
    if (const auto* own = std::get_if<Scoring*>(&request)) scorings.push_back(*own);
    if (const auto* own = std::get_if<const Differentiation*>(&request))
      differentiations.push_back(*own);
    if (const auto* own = std::get_if<Stepping*>(&request))
      steppings[(*own)->batch.dropout].push_back(*own);
    if (const auto* own = std::get_if<const WeightStore::Reading*>(&request))
      readings.push_back(**own);
    if (const auto* own = std::get_if<const Bending*>(&request))
      find_curvature(stores_, desk.arch, **own);
  }
  stores_.weights.read(readings);
  if (scorings.empty() && differentiations.empty() && steppings.empty()) return;

  desk.open(stores_);
  desk.waves->score(scorings);
  if (!differentiations.empty()) desk.waves->differentiate(differentiations, desk.movable.data());
  for (const auto& [dropout, own] : steppings) desk.stints->take(own, desk.movable.data());

  // The latest architecture keeps its tiles, and the others as far as there is room.
  const std::lock_guard lock(mutex_);
  Index kept = desk.runner->floats_kept();
  for (const auto& other : desks_) {
    if (other.get() == &desk || !other->runner) continue;
    kept += other->runner->floats_kept();
    if (kept > 2 * stores_.limits.scratch) other->runner->release();
  }
}

}  // namespace shoal
