#include "crew/allotter.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

namespace shoal {

double Allotter::Lane::pace() const {
  return work > 0 ? work / std::max(seconds, silent_seconds) : 0;
}

double Allotter::Lane::net_pace() const {
  return work > 0 ? work / std::max(net_seconds, silent_net_seconds) : 0;
}

bool Allotter::Lane::has_room() const {
  constexpr double kBacklogSeconds = 0.05;
  return slots > 0 && !rests_until &&
         (load() < slots + (work > 0 ? 1 : 0) || left < kBacklogSeconds * pace());
}

void Allotter::Lane::pass_time(double now) {
  const double passed = now - std::exchange(clock, now);
  if (nets.empty()) return;
  silent_seconds += passed;
  silent_net_seconds += passed * static_cast<double>(std::clamp<Index>(slots, 1, std::ssize(nets)));
}

void Allotter::open_lane(Index lane, const Traits& traits) {
  lanes_.resize(std::max(lane + 1, std::ssize(lanes_)));
  Lane& own = lanes_[lane];
  if (own.slots > 0) return;
  own.slots = traits.slots;
  own.is_local = traits.is_local;
  own.is_gpu = traits.is_gpu;
  own.seconds = own.net_seconds = traits.net_pace > 0 ? 0.01 : 1e-9;
  own.work = traits.net_pace * own.seconds;
}

void Allotter::close_lane(Index lane) {
  if (lane < std::ssize(lanes_)) lanes_[lane].slots = 0;
}

void Allotter::let_all_travel() {
  all_travel_ = true;
  queue_.merge(local_queue_);
}

void Allotter::add(Index net, double work, bool stays_local, std::optional<Index> prefers) {
  nets_[net] = {.work = work, .left = work, .stays_local = stays_local};
  left_ += work;
  if (prefers && *prefers < std::ssize(lanes_)) {
    nets_[net].bound_for = *prefers;
    ++lanes_[*prefers].coming;
    lanes_[*prefers].left += work;
  }
  enqueue(net);
}

void Allotter::enqueue(Index net) {
  const Net& own = nets_.at(net);
  if (own.bound_for != kNowhere) return bound_.push_back(net);
  (own.stays_local && !all_travel_ ? local_queue_ : queue_).emplace(-own.left, net);
}

void Allotter::report(Index net, double work, double share, double now) {
  constexpr double kMemorySeconds = 0.2;
  Net& own = nets_.at(net);
  Lane& lane = lanes_[own.lane];
  lane.pass_time(now);
  const double kept = std::exp(-lane.silent_seconds / kMemorySeconds);
  lane.work = kept * lane.work + work;
  lane.seconds = kept * lane.seconds + std::exchange(lane.silent_seconds, 0);
  lane.net_seconds = kept * lane.net_seconds + std::exchange(lane.silent_net_seconds, 0);

  const double done = std::max(0.0, own.left - own.work * (1 - share));
  own.left -= done;
  lane.left -= done;
  left_ -= done;
  if (own.bound_for != kNowhere) lanes_[own.bound_for].left -= done;
}

void Allotter::leave_lane(Index net, double now) {
  Net& own = nets_.at(net);
  if (own.lane == kNowhere) return;
  Lane& lane = lanes_[std::exchange(own.lane, kNowhere)];
  lane.pass_time(now);
  std::erase(lane.nets, net);
  lane.left = lane.load() == 0 ? 0 : lane.left - own.left;
}

void Allotter::requeue(Index net, double now) {
  leave_lane(net, now);
  enqueue(net);
}

void Allotter::remove(Index net, double now) {
  leave_lane(net, now);
  const Net own = nets_.extract(net).mapped();
  queue_.erase({-own.left, net});
  local_queue_.erase({-own.left, net});
  std::erase(bound_, net);
  left_ = nets_.empty() ? 0 : left_ - own.left;
  if (own.bound_for == kNowhere) return;
  --lanes_[own.bound_for].coming;
  lanes_[own.bound_for].left -= own.left;
}

void Allotter::give(Index net, Index lane, double now) {
  Net& own = nets_.at(net);
  queue_.erase({-own.left, net});
  local_queue_.erase({-own.left, net});
  own.lane = lane;
  own.given_at = now;
  lanes_[lane].nets.push_back(net);
  lanes_[lane].left += own.left;
  orders_.push_back({net, lane, false});
}

Allotter::Outlook Allotter::outlook() const {
  Outlook outlook;
  double pace = 0;
  for (const Lane& lane : lanes_) {
    if (lane.slots == 0) continue;
    pace += lane.pace();
    outlook.best_pace = std::max(outlook.best_pace, lane.pace());
    outlook.best_net_pace = std::max(outlook.best_net_pace, lane.net_pace());
  }
  outlook.seconds = pace > 0 ? left_ / pace : HUGE_VAL;
  if (pace == 0) outlook.best_net_pace = 1;
  return outlook;
}

std::vector<Allotter::Order> Allotter::allot(double now) {
  for (Lane& lane : lanes_) lane.pass_time(now);
  for (const Index net : std::exchange(bound_, {})) {
    const Index lane = std::exchange(nets_.at(net).bound_for, kNowhere);
    --lanes_[lane].coming;
    lanes_[lane].left -= nets_.at(net).left;
    lanes_[lane].slots > 0 ? give(net, lane, now) : enqueue(net);
  }
  const Outlook ahead = outlook();
  for (Index lane = 0; lane < std::ssize(lanes_); ++lane) rest_or_wake(lane, ahead, now);
  fill(ahead, now);
  // This looks at every net in flight.
  if (now - balanced_at_ >= 1e-3 + 1e-6 * static_cast<double>(nets_.size())) {
    balanced_at_ = now;
    constexpr int kMostMoves = 32;
    for (int moves = 0; moves < kMostMoves && move_latest(ahead, now);) ++moves;
  }
  return std::exchange(orders_, {});
}

bool Allotter::has_only_first_lane(double now) const {
  const auto takes_nets = [&](const Lane& lane) {
    return lane.slots > 0 && now >= lane.rests_until.value_or(now);
  };
  return !lanes_.empty() && takes_nets(lanes_.front()) &&
         std::none_of(lanes_.begin() + 1, lanes_.end(), takes_nets);
}

void Allotter::rest_or_wake(Index number, const Outlook& outlook, double now) {
  constexpr double kLeastShare = 0.04;
  constexpr double kRestSeconds = 60;
  Lane& lane = lanes_[number];
  if (!lane.is_gpu || lane.work == 0) return;
  const bool is_of_use =
      lane.net_pace() * static_cast<double>(lane.slots) >= kLeastShare * outlook.best_pace;
  if (lane.rests_until && (is_of_use || now >= *lane.rests_until)) {
    lane.rests_until.reset();
    if (!is_of_use) lane.work = 0;  // It is measured anew.
  } else if (!lane.rests_until && !is_of_use) {
    lane.rests_until = now + kRestSeconds;
    for (const Index net : lane.nets) orders_.push_back({net, number, true});
  }
}

void Allotter::fill(const Outlook& outlook, double now) {
  if (queue_.empty() && local_queue_.empty()) return;
  // Free slots come before any backlog. Of equal lanes, the emptier has more threads for each net.
  std::priority_queue<std::tuple<bool, double, Index>> turns;
  const auto wait_turn = [&](Index number) {
    const Lane& lane = lanes_[number];
    if (!lane.has_room()) return;
    const double fullness = static_cast<double>(lane.load()) / static_cast<double>(lane.slots);
    turns.emplace(fullness < 1, outlook.net_pace(lane) / (1 + fullness), -number);
  };
  for (Index lane = 0; lane < std::ssize(lanes_); ++lane) wait_turn(lane);
  while (!turns.empty()) {
    const Index lane = -std::get<Index>(turns.top());
    turns.pop();
    if (const auto net = choose_net(lanes_[lane], outlook)) {
      give(*net, lane, now);
      wait_turn(lane);
    }
  }
}

std::optional<Index> Allotter::choose_net(const Lane& lane, const Outlook& outlook) const {
  const Queue& queue = lane.is_local && !local_queue_.empty() ? local_queue_ : queue_;
  if (queue.empty()) return std::nullopt;
  const double pace = outlook.net_pace(lane);
  if (1.5 * pace >= outlook.best_net_pace) return queue.begin()->second;
  // A slow lane takes the longest net that it can finish in time, or else the shortest.
  const auto fits = queue.lower_bound({-pace * outlook.seconds, 0});
  return (fits != queue.end() ? fits : std::prev(queue.end()))->second;
}

bool Allotter::move_latest(const Outlook& outlook, double now) {
  constexpr double kLeastStay = 0.02;
  constexpr double kMoveSeconds = 0.005;
  constexpr double kLeastGain = 1.25;

  // Until a lane has room, a net is better left to make what way it can, unless even the fastest
  // would soon be unable to finish it in time.
  const bool has_room = std::ranges::any_of(lanes_, &Lane::has_room);
  const auto holds_all_up = [&](const Net& net, double seconds) {
    return seconds > kLeastGain * outlook.seconds &&
           2 * net.left > outlook.best_net_pace * outlook.seconds;
  };
  Index latest = kNowhere;
  double ends_in = 0;
  for (const Lane& lane : lanes_) {
    if (lane.work == 0) continue;
    double ahead = 0;
    Index place = 0;
    for (const Index net : lane.nets) {
      const Net& own = nets_.at(net);
      if (own.bound_for != kNowhere) continue;
      ahead += own.left;
      const bool waits = place++ >= lane.slots;
      if (now - own.given_at < (waits && own.moves == 0 ? 0 : std::ldexp(kLeastStay, own.moves)))
        continue;
      const double seconds = std::max(own.left / lane.net_pace(), waits ? ahead / lane.pace() : 0);
      if (seconds <= ends_in || !(has_room || holds_all_up(own, seconds))) continue;
      ends_in = seconds;
      latest = net;
    }
  }
  if (latest == kNowhere) return false;

  Net& net = nets_.at(latest);
  double soonest = (ends_in - kMoveSeconds) / kLeastGain;
  for (Index number = 0; number < std::ssize(lanes_); ++number) {
    const Lane& lane = lanes_[number];
    const bool is_free = lane.load() < lane.slots;
    if (number == net.lane || lane.slots == 0 || (net.stays_local && !lane.is_local) ||
        !(lane.has_room() || (holds_all_up(net, ends_in) && lane.work > 0 && !lane.rests_until)))
      continue;
    const double seconds =
        (is_free ? 0 : lane.left / lane.pace()) + net.left / outlook.net_pace(lane);
    if (seconds >= soonest) continue;
    soonest = seconds;
    net.bound_for = number;
  }
  if (net.bound_for == kNowhere) return false;
  ++net.moves;
  ++lanes_[net.bound_for].coming;
  lanes_[net.bound_for].left += net.left;
  orders_.push_back({latest, net.lane, true});
  return true;
}

}  // namespace shoal
