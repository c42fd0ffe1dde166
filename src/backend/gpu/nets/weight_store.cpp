#include "backend/gpu/nets/weight_store.h"

#include <algorithm>

#include "base/append.h"
#include "base/fail.h"
#include "optim/noise.h"

namespace shoal {

WeightStore::WeightStore(Gpu& gpu, const GpuLimits& limits)
    : gpu_(gpu),
      most_(limits.states),
      arena_(gpu, most_),
      staged_(gpu),
      moves_(gpu),
      updates_(gpu) {}

WeightRef WeightStore::reserve(Index floats) {
  WeightRef place{arena_.reserve(floats)};
  if (!place.region) {
    fail_device(
        "the memory of {} is full: {:.3g} MB are set aside for weights, and {:.3g} MB more do not "
        "fit; use a smaller --net or --population, or --device cpu",
        gpu_.info().id, 4e-6 * static_cast<double>(most_), 4e-6 * static_cast<double>(floats));
  }
  return place;
}

WeightRef WeightStore::upload(std::span<const float> values) {
  WeightRef to = reserve(std::ssize(values));
  const std::lock_guard lock(mutex_);
  queue_.uploads.push_back({to.offset(), std::ssize(queue_.values), 0, std::ssize(values), 0});
  append(queue_.values, values);
  queue_.in_use.push_back(to);
  return to;
}

WeightRef WeightStore::share(std::span<const float> values) {
  const std::pair key(values.data(), values.size());
  const std::lock_guard lock(sharing_);
  std::weak_ptr<Arena::Region>& known = shared_[key];
  if (auto region = known.lock()) return {std::move(region)};
  // The queue holds the region for longer, and by then other weights may lie at that address.
  WeightRef own = upload(values);
  std::shared_ptr<Arena::Region> region(own.region.get(), [this, key, own](Arena::Region*) mutable {
    own = {};
    const std::lock_guard erasing(sharing_);
    if (const auto entry = shared_.find(key); entry != shared_.end() && entry->second.expired())
      shared_.erase(entry);
  });
  known = region;
  return {std::move(region)};
}

void WeightStore::move(const WeightRef& to, const WeightRef& from, Index count,
                       const WeightRef& toward, float share) {
  const WeightRef& other = toward.region ? toward : from;
  const std::lock_guard lock(mutex_);
  const Index round =
      std::max({first_round_, from.region->readable, other.region->readable, to.region->writable});
  to.region->readable = std::max(to.region->readable, round + 1);
  for (const WeightRef* read : {&from, &other})
    read->region->writable = std::max(read->region->writable, round + 1);
  queue_.rounds[round].moves.push_back({to.offset(), from.offset(), other.offset(), count, share});
  queue_.in_use.insert(queue_.in_use.end(), {to, from, other});
}

WeightStore::Round& WeightStore::round_for(std::span<const WeightRef> refs) {
  Index round = first_round_;
  for (const WeightRef& place : refs)
    round = std::max({round, place.region->readable, place.region->writable});
  for (const WeightRef& place : refs) place.region->readable = place.region->writable = round + 1;
  append(queue_.in_use, refs);
  return queue_.rounds[round];
}

void WeightStore::move_particles(std::span<const order::ParticleStep> updates,
                                 std::span<const WeightRef> refs) {
  const std::lock_guard lock(mutex_);
  append(round_for(refs).updates, updates);
}

void WeightStore::search(std::span<const order::SearchStep> steps,
                         std::span<const WeightRef> refs) {
  const std::lock_guard lock(mutex_);
  append(round_for(refs).searches, steps);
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

void WeightStore::launch(std::span<const order::SearchStep> steps) {
  if (search_program_ == nullptr) {
    normals_.upload(Noise::normal_values());
    search_program_ = &gpu_.program(search_source());
  }
  Index items = 0;
  for (const order::SearchStep& step : steps) items += step.items;
  search_program_->run("search", {std::ssize(steps), groups_along(items / std::ssize(steps))},
                       searches_.upload(steps), normals_.data(), data_);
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
    if (!round.searches.empty()) launch(round.searches);
    if (round.updates.empty()) continue;
    const Index longest = std::ranges::max(round.updates, {}, &order::ParticleStep::count).count;
    program().run("move_particles", {std::ssize(round.updates), groups_along(longest / 2)},
                  updates_.upload(round.updates), data_);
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
  launch(moves, data_, staged_.reserve(total));
  const std::vector<float> values = staged_.download(total);
  for (std::size_t i = 0; i < moves.size(); ++i)
    std::copy_n(&values[moves[i].to], moves[i].count, readings[i].to.begin());
}

}  // namespace shoal
