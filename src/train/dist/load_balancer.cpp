#include "train/dist/load_balancer.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

namespace shoal {

double LoadBalancer::Worker::speed() const {
  return work > 0 ? work / std::max(seconds, silent_seconds) : 0;
}

double LoadBalancer::Worker::net_speed() const {
  return work > 0 ? work / std::max(net_seconds, silent_net_seconds) : 0;
}

bool LoadBalancer::Worker::has_room() const {
  constexpr double kBacklogSeconds = 0.05;
  return slots > 0 && !idle_until &&
         (load() < slots + (work > 0 ? 1 : 0) || left < kBacklogSeconds * speed());
}

void LoadBalancer::Worker::pass_time(double now) {
  const double passed = now - std::exchange(clock, now);
  if (nets.empty()) return;
  silent_seconds += passed;
  silent_net_seconds += passed * static_cast<double>(std::clamp<Index>(slots, 1, std::ssize(nets)));
}

void LoadBalancer::open_worker(Index worker, const Traits& traits) {
  workers_.resize(std::max<Index>(worker + 1, std::ssize(workers_)));
  Worker& own = workers_[worker];
  if (own.slots > 0) return;
  own.slots = traits.slots;
  own.is_local = traits.is_local;
  own.is_gpu = traits.is_gpu;
  own.seconds = own.net_seconds = traits.net_speed > 0 ? 0.01 : 1e-9;
  own.work = traits.net_speed * own.seconds;
}

void LoadBalancer::close_worker(Index worker) {
  if (worker < std::ssize(workers_)) workers_[worker].slots = 0;
}

void LoadBalancer::let_all_travel() {
  all_travel_ = true;
  queue_.merge(local_queue_);
}

void LoadBalancer::add(Index net, double work, bool stays_local, std::optional<Index> prefers) {
  nets_[net] = {.work = work, .left = work, .stays_local = stays_local};
  left_ += work;
  if (prefers && *prefers < std::ssize(workers_)) {
    nets_[net].bound_for = *prefers;
    ++workers_[*prefers].coming;
    workers_[*prefers].left += work;
  }
  enqueue(net);
}

void LoadBalancer::enqueue(Index net) {
  const Net& own = nets_.at(net);
  if (own.bound_for != kNowhere) return bound_.push_back(net);
  (own.stays_local && !all_travel_ ? local_queue_ : queue_).emplace(-own.left, net);
}

void LoadBalancer::report(Index net, double work, double share, double now) {
  constexpr double kMemorySeconds = 0.2;
  Net& own = nets_.at(net);
  Worker& worker = workers_[own.worker];
  worker.pass_time(now);
  const double kept = std::exp(-worker.silent_seconds / kMemorySeconds);
  worker.work = kept * worker.work + work;
  worker.seconds = kept * worker.seconds + std::exchange(worker.silent_seconds, 0);
  worker.net_seconds = kept * worker.net_seconds + std::exchange(worker.silent_net_seconds, 0);

  const double done = std::max(0.0, own.left - own.work * (1 - share));
  own.left -= done;
  worker.left -= done;
  left_ -= done;
  if (own.bound_for != kNowhere) workers_[own.bound_for].left -= done;
}

void LoadBalancer::leave_worker(Index net, double now) {
  Net& own = nets_.at(net);
  if (own.worker == kNowhere) return;
  Worker& worker = workers_[std::exchange(own.worker, kNowhere)];
  worker.pass_time(now);
  std::erase(worker.nets, net);
  worker.left = worker.load() == 0 ? 0 : worker.left - own.left;
}

void LoadBalancer::requeue(Index net, double now) {
  leave_worker(net, now);
  enqueue(net);
}

void LoadBalancer::remove(Index net, double now) {
  leave_worker(net, now);
  const Net own = nets_.extract(net).mapped();
  queue_.erase({-own.left, net});
  local_queue_.erase({-own.left, net});
  std::erase(bound_, net);
  left_ = nets_.empty() ? 0 : left_ - own.left;
  if (own.bound_for == kNowhere) return;
  --workers_[own.bound_for].coming;
  workers_[own.bound_for].left -= own.left;
}

void LoadBalancer::give(Index net, Index worker, double now) {
  Net& own = nets_.at(net);
  queue_.erase({-own.left, net});
  local_queue_.erase({-own.left, net});
  own.worker = worker;
  own.given_at = now;
  workers_[worker].nets.push_back(net);
  workers_[worker].left += own.left;
  orders_.push_back({net, worker, false});
}

LoadBalancer::Totals LoadBalancer::totals() const {
  Totals totals;
  double speed = 0;
  for (const Worker& worker : workers_) {
    if (worker.slots == 0) continue;
    speed += worker.speed();
    totals.best_speed = std::max(totals.best_speed, worker.speed());
    totals.best_net_speed = std::max(totals.best_net_speed, worker.net_speed());
  }
  totals.seconds = speed > 0 ? left_ / speed : HUGE_VAL;
  if (speed == 0) totals.best_net_speed = 1;
  return totals;
}

std::vector<LoadBalancer::Order> LoadBalancer::assign(double now) {
  for (Worker& worker : workers_) worker.pass_time(now);
  for (const Index net : std::exchange(bound_, {})) {
    const Index worker = std::exchange(nets_.at(net).bound_for, kNowhere);
    --workers_[worker].coming;
    workers_[worker].left -= nets_.at(net).left;
    workers_[worker].slots > 0 ? give(net, worker, now) : enqueue(net);
  }
  const Totals ahead = totals();
  for (Index worker = 0; worker < std::ssize(workers_); ++worker) {
    if (workers_[worker].work == 0) continue;
    workers_[worker].is_gpu ? idle_or_wake_gpu(worker, ahead, now) : idle_or_wake_cores(worker);
  }
  fill(ahead, now);
  // This looks at every net in flight.
  if (now - balanced_at_ >= 1e-3 + 1e-6 * static_cast<double>(nets_.size())) {
    balanced_at_ = now;
    constexpr int kMostMoves = 32;
    for (int moves = 0; moves < kMostMoves && move_latest(ahead, now);) ++moves;
  }
  return std::exchange(orders_, {});
}

bool LoadBalancer::has_only_first_worker(double now) const {
  const auto takes_nets = [&](const Worker& worker) {
    return worker.slots > 0 && now >= worker.idle_until.value_or(now);
  };
  return !workers_.empty() && takes_nets(workers_.front()) &&
         std::none_of(workers_.begin() + 1, workers_.end(), takes_nets);
}

void LoadBalancer::idle(Index number, double until) {
  workers_[number].idle_until = until;
  for (const Index net : workers_[number].nets) orders_.push_back({net, number, true});
}

void LoadBalancer::idle_or_wake_cores(Index number) {
  // The card must lead by more for the cores to stop, so that they do not stop and start by chance.
  Worker& cores = workers_[number];
  const double lead = cores.idle_until ? 1.5 : 3;
  const bool feeds_a_card = cores.is_local && std::ranges::any_of(workers_, [&](const Worker& own) {
                              return own.is_gpu && own.is_local && own.slots > 0 &&
                                     !own.idle_until && own.speed() >= lead * cores.speed();
                            });
  if (!feeds_a_card) return cores.idle_until.reset();
  if (!cores.idle_until) idle(number, HUGE_VAL);
}

void LoadBalancer::idle_or_wake_gpu(Index number, const Totals& totals, double now) {
  constexpr double kLeastShare = 0.04;
  constexpr double kIdleSeconds = 60;
  Worker& worker = workers_[number];
  const bool is_of_use =
      worker.net_speed() * static_cast<double>(worker.slots) >= kLeastShare * totals.best_speed;
  if (worker.idle_until && (is_of_use || now >= *worker.idle_until)) {
    worker.idle_until.reset();
    if (!is_of_use) worker.work = 0;  // It is measured anew.
  } else if (!worker.idle_until && !is_of_use) {
    idle(number, now + kIdleSeconds);
  }
}

void LoadBalancer::fill(const Totals& totals, double now) {
  if (queue_.empty() && local_queue_.empty()) return;
  // Free slots come before any backlog. Of equal workers, the emptier has more threads for each
  // net.
  std::priority_queue<std::tuple<bool, double, Index>> turns;
  const auto wait_turn = [&](Index number) {
    const Worker& worker = workers_[number];
    if (!worker.has_room()) return;
    const double fullness = static_cast<double>(worker.load()) / static_cast<double>(worker.slots);
    turns.emplace(fullness < 1, totals.net_speed(worker) / (1 + fullness), -number);
  };
  for (Index worker = 0; worker < std::ssize(workers_); ++worker) wait_turn(worker);
  while (!turns.empty()) {
    const Index worker = -std::get<Index>(turns.top());
    turns.pop();
    if (const auto net = choose_net(workers_[worker], totals)) {
      give(*net, worker, now);
      wait_turn(worker);
    }
  }
}

std::optional<Index> LoadBalancer::choose_net(const Worker& worker, const Totals& totals) const {
  const Queue& queue = worker.is_local && !local_queue_.empty() ? local_queue_ : queue_;
  if (queue.empty()) return std::nullopt;
  const double speed = totals.net_speed(worker);
  if (1.5 * speed >= totals.best_net_speed) return queue.begin()->second;
  // A slow worker takes the longest net that it can finish in time, or else the shortest.
  const auto fits = queue.lower_bound({-speed * totals.seconds, 0});
  return (fits != queue.end() ? fits : std::prev(queue.end()))->second;
}

bool LoadBalancer::move_latest(const Totals& totals, double now) {
  constexpr double kLeastStay = 0.02;
  constexpr double kMoveSeconds = 0.005;
  constexpr double kLeastGain = 1.25;

  // Until a worker has room, a net is better left to make what way it can, unless even the fastest
  // would soon be unable to finish it in time.
  const bool has_room = std::ranges::any_of(workers_, &Worker::has_room);
  const auto holds_all_up = [&](const Net& net, double seconds) {
    return seconds > kLeastGain * totals.seconds &&
           2 * net.left > totals.best_net_speed * totals.seconds;
  };
  Index latest = kNowhere;
  double ends_in = 0;
  for (const Worker& worker : workers_) {
    if (worker.work == 0) continue;
    double ahead = 0;
    Index place = 0;
    for (const Index net : worker.nets) {
      const Net& own = nets_.at(net);
      if (own.bound_for != kNowhere) continue;
      ahead += own.left;
      const bool waits = place++ >= worker.slots;
      if (now - own.given_at < (waits && own.moves == 0 ? 0 : std::ldexp(kLeastStay, own.moves)))
        continue;
      const double seconds =
          std::max(own.left / worker.net_speed(), waits ? ahead / worker.speed() : 0);
      if (seconds <= ends_in || !(has_room || holds_all_up(own, seconds))) continue;
      ends_in = seconds;
      latest = net;
    }
  }
  if (latest == kNowhere) return false;

  Net& net = nets_.at(latest);
  double soonest = (ends_in - kMoveSeconds) / kLeastGain;
  for (Index number = 0; number < std::ssize(workers_); ++number) {
    const Worker& worker = workers_[number];
    const bool is_free = worker.load() < worker.slots;
    if (number == net.worker || worker.slots == 0 || (net.stays_local && !worker.is_local) ||
        !(worker.has_room() ||
          (holds_all_up(net, ends_in) && worker.work > 0 && !worker.idle_until)))
      continue;
    const double seconds =
        (is_free ? 0 : worker.left / worker.speed()) + net.left / totals.net_speed(worker);
    if (seconds >= soonest) continue;
    soonest = seconds;
    net.bound_for = number;
  }
  if (net.bound_for == kNowhere) return false;
  ++net.moves;
  ++workers_[net.bound_for].coming;
  workers_[net.bound_for].left += net.left;
  orders_.push_back({latest, net.worker, true});
  return true;
}

}  // namespace shoal
