#include "backend/gpu/nets/known_arrays.h"

#include <utility>

namespace shoal {

KnownArrays::Region KnownArrays::find(const Hash& hash) {
  const auto own = shards_.at(hash[1]);
  const auto found = own->by_hash.find(hash);
  if (found == own->by_hash.end()) return nullptr;
  own->entries.splice(own->entries.begin(), own->entries, found->second);
  return found->second->second;
}

void KnownArrays::add(const Hash& hash, Region region) {
  if (region->size > most_) return;
  forget_down_to(most_ - region->size);
  const auto own = shards_.at(hash[1]);
  if (own->by_hash.contains(hash)) return;
  floats_ += region->size;
  own->entries.emplace_front(hash, std::move(region));
  own->by_hash.emplace(hash, own->entries.begin());
}

void KnownArrays::forget_down_to(Index floats) {
  while (floats_ > floats) {
    const auto own = shards_.at(turn_++);
    if (own->entries.empty()) continue;
    floats_ -= own->entries.back().second->size;
    own->by_hash.erase(own->entries.back().first);
    own->entries.pop_back();
  }
}

}  // namespace shoal
