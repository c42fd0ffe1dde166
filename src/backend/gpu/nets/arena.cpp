#include "backend/gpu/nets/arena.h"

#include <algorithm>

#include "base/spin_lock.h"
#include "nn/architecture.h"

namespace shoal {

Arena::Arena(Gpu& gpu, Index most_floats) : gpu_(gpu), most_(most_floats) {}

std::shared_ptr<Arena::Region> Arena::reserve(Index floats) {
  const Index size = round_up(std::max<Index>(1, floats), kVectorPad);
  const auto lock = spin_lock(mutex_);
  if (const auto gap = by_size_.lower_bound({size, 0}); gap != by_size_.end()) {
    const auto [room, offset] = *gap;
    remove_gap(offset, room);
    if (room > size) add_gap(offset + size, room - size);
    return std::make_shared<Region>(*this, offset, size);
  }
  if (end_ + size > most_) return nullptr;
  end_ += size;
  return std::make_shared<Region>(*this, end_ - size, size);
}

void Arena::release(Index offset, Index size) {
  used_ -= size;
  const auto lock = spin_lock(mutex_);
  if (const auto after = gaps_.find(offset + size); after != gaps_.end()) {
    size += after->second;
    remove_gap(after->first, after->second);
  }
  if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
    if (const auto [start, room] = *--before; start + room == offset) {
      remove_gap(start, room);
      offset = start;
      size += room;
    }
  }
  if (offset + size < end_) return add_gap(offset, size);
  end_ = offset;
}

void Arena::add_gap(Index offset, Index size) {
  gaps_.emplace(offset, size);
  by_size_.emplace(size, offset);
}

void Arena::remove_gap(Index offset, Index size) {
  gaps_.erase(offset);
  by_size_.erase({size, offset});
}

float* Arena::data() {
  auto lock = spin_lock(mutex_);
  const Index needed = std::min(end_, most_);
  const Index size = std::min(most_, std::max<Index>(end_, 2 * size_));
  lock.unlock();
  if (needed > size_) {
    const std::shared_ptr<void> block = gpu_.allocate(size * Index{sizeof(float)});
    if (size_ > 0) gpu_.copy(block.get(), block_.get(), size_ * Index{sizeof(float)});
    block_ = block;
    size_ = size;
  }
  return static_cast<float*>(block_.get());
}

void Arena::stop_growing() {
  const auto lock = spin_lock(mutex_);
  most_ = size_;
}

}  // namespace shoal
