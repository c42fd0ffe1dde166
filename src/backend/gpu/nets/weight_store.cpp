#include "backend/gpu/nets/weight_store.h"

#include <algorithm>

#include "base/append.h"
#include "base/fail.h"
#include "base/hash.h"
#include "base/spin_lock.h"
#include "optim/noise.h"

namespace shoal {

WeightStore::WeightStore(Gpu& gpu, const GpuLimits& limits)
    : gpu_(gpu),
      most_(limits.states),
      arena_(gpu, most_),
      staged_(gpu),
      moves_(gpu),
      updates_(gpu),
      copies_(std::min(most_ / 4, Index{1} << 28)) {}

WeightRef WeightStore::reserve(Index floats) {
  WeightRef place{arena_.reserve(floats)};
  if (!place.region && copies_.forget_all()) place.region = arena_.reserve(floats);
  if (!place.region) {
    fail_device(
        "the memory of {} is full: {:.3g} MB are set aside for weights, and {:.3g} MB more do not "
        "fit; use a smaller --net or --population, or --device cpu",
        gpu_.info().id, 4e-6 * static_cast<double>(most_), 4e-6 * static_cast<double>(floats));
  }
  return place;
}

WeightRef WeightStore::upload(std::span<const std::byte> bytes) {
  constexpr std::size_t kBlockBytes = 4 << 20;
  const Index floats = std::ssize(bytes) / 4;
  WeightRef to = reserve(floats);
  const auto lock = spin_lock(mutex_);
  std::vector<Uploads>& all = queue_.uploads;
  if (all.empty() || all.back().bytes.size() + bytes.size() > all.back().bytes.capacity())
    all.emplace_back().bytes.reserve(
        std::max(all.size() > 1 ? kBlockBytes : kBlockBytes / 64, bytes.size()));
  all.back().moves.push_back({to.offset(), std::ssize(all.back().bytes) / 4, 0, floats, 0});
  append(all.back().bytes, bytes);
  queue_.in_use.push_back(to);
  return to;
}

WeightRef WeightStore::copy_of(std::span<const float> values) {
  const KnownArrays::Hash hash = wide_hash(std::as_bytes(values));
  if (auto region = copies_.find(hash)) return {std::move(region)};
  WeightRef own = upload(values);
  copies_.add(hash, own.region);
  return own;
}

void WeightStore::remember(std::span<const float> values, const WeightRef& place) {
  copies_.add(wide_hash(std::as_bytes(values)), place.region);
}

void WeightStore::start(const WeightRef& state, Index size, float slot,
                        std::span<const float> weights) {
  const WeightRef from = copy_of(weights);
  const auto lock = spin_lock(mutex_);
  queue_.starts.push_back(
      {state.offset(), size, from.offset(), std::ssize(weights), 0, 0, 0, slot});
  queue_.in_use.insert(queue_.in_use.end(), {state, from});
}

void WeightStore::start(const WeightRef& state, Index size, float slot,
                        const InitialWeights& weights) {
  const WeightRef runs = upload(std::as_bytes(std::span(weights.runs)));
  const auto lock = spin_lock(mutex_);
  queue_.starts.push_back({state.offset(), size, 0, 0, runs.offset(), weights.seed,
                           static_cast<int>(weights.runs.size()), slot});
  queue_.in_use.insert(queue_.in_use.end(), {state, runs});
}

WeightRef WeightStore::share(std::span<const float> values) {
  constexpr std::size_t kLeastByAddress = 1 << 15;
  if (values.size() < kLeastByAddress) return copy_of(values);
  const std::pair key(values.data(), values.size());
  const std::lock_guard lock(sharing_);
  std::weak_ptr<Arena::Region>& known = shared_[key];
  if (auto region = known.lock()) return {std::move(region)};
  // The region is kept for longer, and by then other values may lie at that address.
  WeightRef own = copy_of(values);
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
  const auto lock = spin_lock(mutex_);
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
  const auto lock = spin_lock(mutex_);
  append(round_for(refs).updates, updates);
}

void WeightStore::search(std::span<const order::SearchStep> steps,
                         std::span<const WeightRef> refs) {
  const auto lock = spin_lock(mutex_);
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
  auto lock = spin_lock(mutex_);
  const Queue queue = std::exchange(queue_, {});
  if (!queue.rounds.empty()) first_round_ = queue.rounds.rbegin()->first + 1;
  lock.unlock();

  data_ = arena_.data();
  for (const auto& [bytes, moves] : queue.uploads) {
    gpu_.upload(staged_.reserve(std::ssize(bytes) / 4), bytes.data(), std::ssize(bytes));
    launch(moves, staged_.data(), data_);
  }
  if (!queue.starts.empty()) {
    const Index longest = std::ranges::max(queue.starts, {}, &order::Start::size).size;
    program().run("start_nets", {std::ssize(queue.starts), groups_along(longest / 16)},
                  starts_.upload(queue.starts), data_);
  }
  for (const auto& [number, round] : queue.rounds) {
    if (!round.moves.empty()) launch(round.moves, data_, data_);
    if (!round.searches.empty()) launch(round.searches);
    if (round.updates.empty()) continue;
    const Index longest = std::ranges::max(round.updates, {}, &order::ParticleStep::count).count;
    program().run("move_particles", {std::ssize(round.updates), groups_along(longest / 2)},
                  updates_.upload(round.updates), data_);
  }
}

void WeightStore::read(std::span<Reading* const> readings) {
  if (readings.empty()) return;
  std::vector<order::Move> moves;
  Index total = 0;
  for (const Reading* reading : readings) {
    moves.push_back({total, reading->from.offset(), 0, reading->count, 0});
    total += reading->count;
  }
  launch(moves, data_, staged_.reserve(total));

  auto lock = spin_lock(mutex_);
  auto* const taken = new Download(std::exchange(spare_download_, {}));
  lock.unlock();
  const std::shared_ptr<Download> download(taken, [this](Download* own) {
    const std::unique_ptr<Download> owner(own);
    const auto returning = spin_lock(mutex_);
    if (own->room > spare_download_.room) std::swap(*own, spare_download_);
  });
  if (download->room < total) {
    const Index room = total + total / 4;
    *download = {std::make_unique_for_overwrite<float[]>(room), room};
  }
  gpu_.download(download->values.get(), staged_.data(), 4 * total);
  for (std::size_t i = 0; i < moves.size(); ++i)
    readings[i]->values = {download, &download->values[moves[i].to]};
}

}  // namespace shoal
