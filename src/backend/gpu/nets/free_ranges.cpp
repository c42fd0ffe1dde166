#include "backend/gpu/nets/free_ranges.h"

#include <utility>

namespace shoal {

std::optional<Index> FreeRanges::take(Index size) {
  const auto found = by_size_.lower_bound({size, 0});
  if (found == by_size_.end()) return std::nullopt;
  const auto [room, offset] = *found;
  remove({offset, room});
  if (room > size) add({offset + size, room - size});
  return offset;
}

FreeRanges::Range FreeRanges::joined(Range range) {
  if (const auto after = sizes_.find(range.offset + range.size); after != sizes_.end()) {
    range.size += after->second;
    remove({after->first, after->second});
  }
  if (auto before = sizes_.lower_bound(range.offset); before != sizes_.begin()) {
    if (const auto [start, room] = *--before; start + room == range.offset) {
      remove({start, room});
      range = {start, room + range.size};
    }
  }
  return range;
}

void FreeRanges::add(Range range) {
  sizes_.emplace(range.offset, range.size);
  by_size_.emplace(range.size, range.offset);
}

std::map<Index, Index> FreeRanges::take_all() {
  by_size_.clear();
  return std::exchange(sizes_, {});
}

void FreeRanges::remove(Range range) {
  sizes_.erase(range.offset);
  by_size_.erase({range.size, range.offset});
}

}  // namespace shoal
