#include "backend/gpu/nets/row_maker.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace shoal {

DeviceRecipe::DeviceRecipe(RowRecipe recipe, WeightStore& store, std::vector<WeightRef>& shared)
    : kind(recipe.kind), scratch(recipe.scratch), together(recipe.together) {
  table = round_up(std::ssize(recipe.words), 2);
  recipe.words.resize(table + 2 * recipe.arrays.size());
  for (std::size_t i = 0; i < recipe.arrays.size(); ++i) {
    if (recipe.arrays[i].empty()) continue;
    shared.push_back(store.share(recipe.arrays[i]));
    arrays.push_back({shared.back().region->shared_from_this()});
    const std::int64_t place = arrays.back().offset();
    std::memcpy(&recipe.words[table + 2 * i], &place, sizeof(place));
  }
  words = store.upload(std::as_bytes(std::span(recipe.words)));
}

void RowMaker::add(const DeviceRecipe& recipe, const order::Part& part) {
  Batch& batch = batches_[recipe.kind];
  // Shuffled rows share no work.
  const Index together = part.low_bits < 0 ? recipe.together : 1;
  batch.orders.push_back({part, recipe.words.offset() + recipe.table, recipe.words.offset(),
                          batch.items, static_cast<int>(together)});
  batch.items += ceil_div(part.rows, together);
  batch.scratch = std::max(batch.scratch, recipe.scratch);
}

void RowMaker::launch(float* records) {
  constexpr Index kThreads = 64;
  constexpr Index kMostGroups = 1 << 14;
  for (const auto& [kind, batch] : std::exchange(batches_, {})) {
    const Index room = std::max<Index>(1, most_scratch_ / (kThreads * batch.scratch + 1));
    const Index groups = std::min({ceil_div(batch.items, kThreads), room, kMostGroups});
    store_.program().run(fmt::format("make_{}_rows", kind), {groups}, orders_.upload(batch.orders),
                         static_cast<std::int32_t>(batch.orders.size()), batch.items, store_.data(),
                         scratch_.reserve(groups * kThreads * batch.scratch), records);
  }
}

}  // namespace shoal
