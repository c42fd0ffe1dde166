#include "backend/gpu/nets/weight_store.h"

#include <algorithm>
#include <iterator>

#include "base/append.h"
#include "base/fail.h"
#include "base/hash.h"
#include "optim/noise.h"

namespace shoal {
namespace {

void raise_to(std::atomic<Index>& value, Index least) {
  for (Index now = value; now < least && !value.compare_exchange_weak(now, least);) {
  }
}

}  // namespace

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
  if (!place.region) {
    for (std::size_t shard = 0; shard < Sharded<OfThread>::kShards; ++shard) release_sent(shard);
    copies_.forget_all();
    place.region = arena_.reserve(floats);
  }
  if (!place.region) {
    fail_device(
        "the memory of {} is full: {:.3g} MB are set aside for weights, and {:.3g} MB more do not "
        "fit; use a smaller --net or --population, or --device cpu",
        gpu_.info().id, 4e-6 * static_cast<double>(most_), 4e-6 * static_cast<double>(floats));
  }
  return place;
}

WeightRef WeightStore::upload(std::span<const std::byte> bytes) {
  constexpr std::size_t kBlockBytes = 1 << 20;
  const Index floats = std::ssize(bytes) / 4;
  WeightRef to = reserve(floats);
  const auto own = of_threads_.own();
  std::vector<Uploads>& all = own->queue.uploads;
  if (all.empty() || all.back().bytes.size() + bytes.size() > all.back().bytes.capacity())
    all.emplace_back().bytes.reserve(
        std::max(all.size() > 1 ? kBlockBytes : kBlockBytes / 64, bytes.size()));
  all.back().moves.push_back({to.offset(), std::ssize(all.back().bytes) / 4, 0, floats, 0});
  append(all.back().bytes, bytes);
  own->uses(to);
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
  const auto own = of_threads_.own();
  own->queue.starts.push_back(
      {state.offset(), size, from.offset(), std::ssize(weights), 0, 0, 0, slot});
  own->uses(state);
  own->uses(from);
}

void WeightStore::start(const WeightRef& state, Index size, float slot,
                        const InitialWeights& weights) {
  const WeightRef runs = upload(std::as_bytes(std::span(weights.runs)));
  const auto own = of_threads_.own();
  own->queue.starts.push_back({state.offset(), size, 0, 0, runs.offset(), weights.seed,
                               static_cast<int>(weights.runs.size()), slot});
  own->uses(state);
  own->uses(runs);
}

WeightRef WeightStore::share(std::span<const float> values) {
  constexpr std::size_t kLeastByAddress = 1 << 14;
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
  const auto own = of_threads_.own();
  const Index round = std::max<Index>(
      {first_round_, from.region->readable, other.region->readable, to.region->writable});
  raise_to(to.region->readable, round + 1);
  for (const WeightRef* read : {&from, &other}) raise_to(read->region->writable, round + 1);
  own->queue.rounds[round].moves.push_back(
      {to.offset(), from.offset(), other.offset(), count, share});
  for (const WeightRef* used : {&to, &from, &other}) own->uses(*used);
}

WeightStore::Round& WeightStore::round_for(OfThread& own, std::span<const WeightRef> refs) const {
  Index round = first_round_;
  for (const WeightRef& place : refs)
    round = std::max<Index>({round, place.region->readable, place.region->writable});
  for (const WeightRef& place : refs) {
    raise_to(place.region->readable, round + 1);
    raise_to(place.region->writable, round + 1);
    own.uses(place);
  }
  return own.queue.rounds[round];
}

void WeightStore::move_particles(std::span<const order::ParticleStep> updates,
                                 std::span<const WeightRef> refs) {
  const auto own = of_threads_.own();
  append(round_for(*own, refs).updates, updates);
}

void WeightStore::search(std::span<const order::SearchStep> steps,
                         std::span<const WeightRef> refs) {
  const auto own = of_threads_.own();
  append(round_for(*own, refs).searches, steps);
}

void WeightStore::release_sent(std::size_t shard) {
  const auto own = of_threads_.at(shard);
  own->in_use.erase(own->in_use.begin(), own->in_use.begin() + std::exchange(own->sent, 0));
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

WeightStore::Queue WeightStore::take_queues() {
  // One thread's change may need another's, so all are taken at one moment.
  Queue all;
  const auto locked = of_threads_.all();
  for (const auto& own : locked) {
    Queue queue = std::exchange(own->queue, {});
    own->sent = std::ssize(own->in_use);
    std::ranges::move(queue.uploads, std::back_inserter(all.uploads));
    append(all.starts, queue.starts);
    for (const auto& [number, round] : queue.rounds) {
      append(all.rounds[number].moves, round.moves);
      append(all.rounds[number].updates, round.updates);
      append(all.rounds[number].searches, round.searches);
    }
  }
  if (!all.rounds.empty()) first_round_ = all.rounds.rbegin()->first + 1;
  return all;
}

void WeightStore::send(std::span<const Uploads> uploads) {
  constexpr Index kStagedFloats = Index{1} << 22;
  while (!uploads.empty()) {
    std::size_t count = 0;
    Index floats = 0;
    while (count < uploads.size() && floats < kStagedFloats)
      floats += std::ssize(uploads[count++].bytes) / 4;
    float* const staged = staged_.reserve(floats);
    std::vector<order::Move> moves;
    for (Index at = 0; const Uploads& block : uploads.first(count)) {
      gpu_.upload(staged + at, block.bytes.data(), std::ssize(block.bytes));
      for (const order::Move& move : block.moves) moves.emplace_back(move).from += at;
      at += std::ssize(block.bytes) / 4;
    }
    launch(moves, staged, data_);
    uploads = uploads.subspan(count);
  }
}

void WeightStore::send() {
  const Queue queue = take_queues();
  data_ = arena_.data();
  send(queue.uploads);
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

void WeightStore::read(std::span<const Reading> readings) {
  if (readings.empty()) return;
  std::vector<order::Move> moves;
  std::vector<DownloadPiece> pieces;
  Index total = 0;
  for (const auto& [from, to] : readings) {
    moves.push_back({total, from.offset(), 0, std::ssize(to), 0});
    pieces.push_back({4 * total, 4 * std::ssize(to), to.data()});
    total += std::ssize(to);
  }
  launch(moves, data_, staged_.reserve(total));
  gpu_.scatter(staged_.data(), pieces);
}

}  // namespace shoal
