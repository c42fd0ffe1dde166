#include "backend/gpu/nets/row_store.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "backend/cpu/records.h"
#include "base/hash.h"
#include "base/random.h"

namespace shoal {
namespace {

Index record_pitch(Index fields) {
  return round_up(fields, 4);
}

/// Rows that repay a thread, and whose records are a few megabytes at most.
Index rows_per_piece(Index fields) {
  return round_up(ceil_div(Index{1} << 18, record_pitch(fields)), 64);
}

/// With no records and no weights yet.
order::Part part_in_order(const Sampler& sampler, Index first, Index rows) {
  order::Part part{};
  part.first = first;
  part.rows = static_cast<int>(rows);
  part.fields = static_cast<int>(sampler.fields);
  part.size = sampler.source->size();
  part.seed = sampler.seed;
  part.epoch = static_cast<std::uint32_t>(sampler.epoch);
  part.low_bits = sampler.shuffled ? Permutation::low_bits(part.size) : -1;
  return part;
}

}  // namespace

struct RowStore::Holding {
  Holding(RowStore& store, Key key) : store(store), key(std::move(key)) {}
  ~Holding() {
    const auto shard = store.shard_of(key);
    const auto own = shard->holdings.find(key);
    if (own != shard->holdings.end() && own->second.expired()) shard->holdings.erase(own);
  }
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;

  RowStore& store;
  Key key;
  std::shared_ptr<Arena::Region> region;
  std::shared_ptr<const DeviceRecipe> recipe;
  std::vector<WeightRef> shared;
  std::atomic<bool> is_up{false};
};

RowStore::RowStore(Gpu& gpu, const GpuLimits& limits, WeightStore& recipes, std::mutex& device,
                   ThreadPool& writers)
    : gpu_(gpu),
      recipes_(recipes),
      maker_(gpu, limits, recipes),
      device_(device),
      arena_(gpu, limits.held_rows),
      writers_(writers),
      most_streamed_(limits.streamed_rows),
      streamed_(gpu) {}

std::shared_ptr<const void> RowStore::hold(const RowSource& source, Index fields,
                                           ThreadPool& pool) {
  if (source.steps().size == 0) {
    if (auto known = hold_recipe(source, fields)) return known;
  }
  const auto both = std::make_shared<std::array<std::shared_ptr<Holding>, 2>>();
  if (const StepTable steps = source.steps(); steps.size > 0) {
    const Index floats = steps.size * steps.inputs;
    both->front() =
        hold(key_of(steps), floats, [&](Index offset) { upload(offset, steps.data, floats); });
  }
  const Index size = source.size();
  const Index piece = rows_per_piece(fields);
  const Index pitch = record_pitch(fields);
  both->back() = hold(key_of(source), size * pitch, [&](Index offset) {
    pool.for_each(ceil_div(size, piece), [&](Index i) {
      const Index count = std::min(piece, size - i * piece);
      const auto records = std::make_unique_for_overwrite<float[]>(count * pitch);
      write_records(source, pitch, nullptr, i * piece, count, records.get());
      upload(offset + i * piece * pitch, records.get(), count * pitch);
    });
  });
  return both;
}

std::shared_ptr<const void> RowStore::hold_recipe(const RowSource& source, Index fields) {
  if (auto known = find(key_of(source))) return known;
  std::optional<RowRecipe> recipe = source.size() > 0 ? source.recipe() : std::nullopt;
  if (!recipe) return nullptr;
  Index floats = std::ssize(recipe->words);
  for (const std::span<const float> array : recipe->arrays) floats += std::ssize(array);
  if (!recipes_.can_spare(floats)) return nullptr;
  // No other thread may see it before it is whole, or the host would make some of its rows.
  const auto own = std::make_shared<Holding>(*this, key_of(source));
  own->recipe = std::make_shared<DeviceRecipe>(std::move(*recipe), recipes_, own->shared);
  own->region = reserve(source.size() * record_pitch(fields));
  own->is_up = own->region != nullptr;
  const auto shard = shard_of(own->key);
  std::weak_ptr<Holding>& known = shard->holdings[own->key];
  if (auto other = known.lock()) return other;
  known = own;
  if (!own->is_up) return own;
  shard->unmade.push_back(
      {own->recipe, own->region, part_in_order({&source, fields}, 0, source.size())});
  shard->unmade.back().part.records = own->region->offset;
  return own;
}

void RowStore::catch_up() {
  std::vector<Unmade> unmade;
  for (const auto& shard : shards_.all()) {
    std::ranges::move(shard->unmade, std::back_inserter(unmade));
    shard->unmade.clear();
  }
  recipes_.send();
  for (const Unmade& own : unmade) maker_.add(*own.recipe, own.part);
  maker_.launch(arena_.data());
}

std::shared_ptr<RowStore::Holding> RowStore::hold(const Key& key, Index floats,
                                                  const std::function<void(Index)>& write) {
  std::shared_ptr<Holding> holding;
  {
    const auto shard = shard_of(key);
    std::weak_ptr<Holding>& known = shard->holdings[key];
    if ((holding = known.lock())) return holding;
    known = holding = std::make_shared<Holding>(*this, key);
  }
  if (auto region = reserve(floats)) {
    write(region->offset);
    holding->region = std::move(region);
    holding->is_up = true;
  }
  return holding;
}

std::shared_ptr<Arena::Region> RowStore::reserve(Index floats) {
  auto region = arena_.reserve(floats);
  if (!region || arena_.covers(*region)) return region;
  const std::lock_guard lock(device_);
  try {
    arena_.data();
  } catch (const DeviceError&) {
    arena_.stop_growing();  // Something else has the memory, and streaming needs little.
  }
  return arena_.covers(*region) ? region : nullptr;
}

void RowStore::upload(Index offset, const float* values, Index floats) {
  const std::lock_guard lock(device_);
  gpu_.upload(arena_.data() + offset, values, 4 * floats);
}

Sharded<RowStore::Shard>::Locked RowStore::shard_of(const Key& key) {
  return shards_.at(hash_values(std::array{key.first}));
}

std::shared_ptr<RowStore::Holding> RowStore::find(const Key& key) {
  const auto shard = shard_of(key);
  const auto known = shard->holdings.find(key);
  return known == shard->holdings.end() ? nullptr : known->second.lock();
}

std::optional<Index> RowStore::held_at(const Key& key) {
  const std::shared_ptr<Holding> holding = find(key);
  if (holding && holding->is_up) return holding->region->offset;
  return std::nullopt;
}

Index RowStore::most_rows(const Sampler& sampler, Index samplers) {
  if (held_at(key_of(*sampler.source))) return std::numeric_limits<int>::max();
  return most_streamed_ / record_pitch(sampler.fields) / samplers;
}

order::Part RowStore::part(const Sampler& sampler, Index first, Index rows) {
  order::Part part = part_in_order(sampler, first, rows);
  const std::shared_ptr<Holding> holding = find(key_of(*sampler.source));
  if (holding && holding->is_up) {
    part.records = holding->region->offset;
    return part;
  }
  part.low_bits = -1;
  const Order order = sampler.shuffled ? Order{sampler.source, true, sampler.seed, sampler.epoch}
                                       : Order{sampler.source, false, 0, 0};
  const auto [segment, is_new] = segments_.try_emplace(
      {order, first, rows},
      Segment{sampler, first, rows, streamed_floats_, holding ? holding->recipe : nullptr});
  const Index pitch = record_pitch(sampler.fields);
  if (is_new) streamed_floats_ += rows * pitch;
  part.records = segment->second.offset - first * pitch;
  part.streamed = 1;
  return part;
}

void RowStore::send() {
  held_ = arena_.data();
  if (segments_.empty()) return;
  std::map<Order, Permutation> shuffles;
  std::vector<std::pair<Segment, const Permutation*>> pieces;
  for (auto [key, rest] : segments_) {
    const Sampler& sampler = rest.sampler;
    if (rest.recipe) {
      order::Part part = part_in_order(sampler, rest.first, rest.rows);
      part.records = rest.offset;
      maker_.add(*rest.recipe, part);
      continue;
    }
    const Permutation* shuffle = nullptr;
    if (sampler.shuffled)
      shuffle = &shuffles
                     .try_emplace(std::get<Order>(key), sampler.source->size(), sampler.seed,
                                  sampler.epoch)
                     .first->second;
    while (rest.rows > 0) {
      const Index rows = std::min(rest.rows, rows_per_piece(sampler.fields));
      pieces.push_back({{sampler, rest.first, rows, rest.offset, nullptr}, shuffle});
      rest = {sampler, rest.first + rows, rest.rows - rows,
              rest.offset + rows * record_pitch(sampler.fields), nullptr};
    }
  }
  const Index floats = std::exchange(streamed_floats_, 0);
  records_.resize(pieces.empty() ? 0 : floats);
  segments_.clear();
  writers_.for_each(std::ssize(pieces), [&](Index i) {
    const auto& [piece, shuffle] = pieces[i];
    write_records(*piece.sampler.source, record_pitch(piece.sampler.fields), shuffle, piece.first,
                  piece.rows, &records_[piece.offset]);
  });
  streamed_.reserve(floats);
  maker_.launch(streamed_.upload(records_));
}

}  // namespace shoal
