#include "backend/gpu/nets/known_arrays.h"

#include <utility>

#include "base/spin_lock.h"

namespace shoal {

KnownArrays::Region KnownArrays::find(const Hash& hash) {
  const auto lock = spin_lock(mutex_);
  const auto found = by_hash_.find(hash);
  if (found == by_hash_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->second;
}

void KnownArrays::add(const Hash& hash, Region region) {
  const auto lock = spin_lock(mutex_);
  if (region->size > most_ || by_hash_.contains(hash)) return;
  floats_ += region->size;
  entries_.emplace_front(hash, std::move(region));
  by_hash_.emplace(hash, entries_.begin());
  for (; floats_ > most_; entries_.pop_back()) {
    floats_ -= entries_.back().second->size;
    by_hash_.erase(entries_.back().first);
  }
}

bool KnownArrays::forget_all() {
  const auto lock = spin_lock(mutex_);
  by_hash_.clear();
  entries_.clear();
  return std::exchange(floats_, 0) > 0;
}

}  // namespace shoal
