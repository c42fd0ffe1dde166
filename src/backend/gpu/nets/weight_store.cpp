#include "backend/gpu/nets/weight_store.h"

#include <algorithm>

#include "base/append.h"
#include "base/fail.h"

namespace shoal {

WeightStore::WeightStore(Gpu& gpu, const GpuLimits& limits)
    : gpu_(gpu),
      most_(limits.states),
      arena_(gpu, most_),
      staged_(gpu),
      moves_(gpu),
      flights_(gpu) {}

Place WeightStore::reserve(Index floats) {
  Place place{arena_.reserve(floats)};
  if (!place.region) {
    fail_device(
        "the memory of {} is full: {:.3g} MB are for weights, and {:.3g} MB more do not fit; use a "
        "smaller --net or --population, or --device cpu",
        gpu_.info().id, 4e-6 * static_cast<double>(most_), 4e-6 * static_cast<double>(floats));
  }
  return place;
}

Place WeightStore::upload(std::span<const float> values) {
  Place to = reserve(std::ssize(values));
  const std::lock_guard lock(mutex_);
  queue_.uploads.push_back({to.offset(), std::ssize(queue_.values), 0, std::ssize(values), 0});
  append(queue_.values, values);
  queue_.in_use.push_back(to);
  return to;
}

void WeightStore::move(const Place& to, const Place& from, Index count, const Place& toward,
                       float share) {
  const Place& other = toward.region ? toward : from;
  const std::lock_guard lock(mutex_);
  const Index round =
      std::max({first_round_, from.region->readable, other.region->readable, to.region->writable});
  to.region->readable = std::max(to.region->readable, round + 1);
  for (const Place* read : {&from, &other})
    read->region->writable = std::max(read->region->writable, round + 1);
  queue_.rounds[round].moves.push_back({to.offset(), from.offset(), other.offset(), count, share});
  queue_.in_use.insert(queue_.in_use.end(), {to, from, other});
}

void WeightStore::fly(std::span<const order::Flight> flights, std::span<const Place> places) {
  const std::lock_guard lock(mutex_);
  Index round = first_round_;
  for (const Place& place : places)
    round = std::max({round, place.region->readable, place.region->writable});
  for (const Place& place : places) place.region->readable = place.region->writable = round + 1;
  append(queue_.rounds[round].flights, flights);
  append(queue_.in_use, places);
}

const Program& WeightStore::program() {
  if (program_ == nullptr) program_ = &gpu_.program(parts_source());
  return *program_;
}

void WeightStore::launch(std::span<const order::Move> moves, const float* from, float* to) {
  Index floats = 0;
  for (const order::Move& move : moves) floats += move.count;
  program().run("move_weights", {std::ssize(moves), groups_along(floats / std::ssize(moves) / 8)},
                moves_.upload(moves), from, to);
}

void WeightStore::send() {
  std::unique_lock lock(mutex_);
  const Queue queue = std::exchange(queue_, {});
  if (!queue.rounds.empty()) first_round_ = queue.rounds.rbegin()->first + 1;
  lock.unlock();

  data_ = arena_.data();
  if (!queue.uploads.empty()) launch(queue.uploads, staged_.upload(queue.values), data_);
  for (const auto& [number, round] : queue.rounds) {
    if (!round.moves.empty()) launch(round.moves, data_, data_);
    if (round.flights.empty()) continue;
    const Index longest = std::ranges::max(round.flights, {}, &order::Flight::count).count;
    program().run("fly", {std::ssize(round.flights), groups_along(longest / 2)},
                  flights_.upload(round.flights), data_);
  }
}

void WeightStore::read(std::span<const Reading> readings) {
  if (readings.empty()) return;
  std::vector<order::Move> moves;
  Index total = 0;
  for (const auto& [from, to] : readings) {
    moves.push_back({total, from.offset(), 0, std::ssize(to), 0});
    total += std::ssize(to);
  }
  launch(moves, data_, staged_.room(total));
  const std::vector<float> values = staged_.download(total);
  for (std::size_t i = 0; i < moves.size(); ++i)
    std::copy_n(&values[moves[i].to], moves[i].count, readings[i].to.begin());
}

}  // namespace shoal
