#include "backend/gpu/nets/arena.h"

#include <algorithm>
#include <utility>

#include "base/spin_lock.h"
#include "nn/architecture.h"

namespace shoal {
namespace {

/// The most that a thread takes at once, and the shortest range that it does not keep.
constexpr Index kThreadFloats = Index{1} << 21;

}  // namespace

Arena::Arena(Gpu& gpu, Index most_floats) : gpu_(gpu), most_(most_floats) {}

std::shared_ptr<Arena::Region> Arena::reserve(Index floats) {
  const Index size = round_up(std::max<Index>(1, floats), kVectorPad);
  std::optional<Index> offset = of_threads_.own()->take(size);
  if (!offset) {
    // A small job takes little more than it needs.
    const Index more = std::min(used_ / 16, kThreadFloats - size) / size * size;
    if (more > 0 && (offset = take(size + more))) {
      const auto own = of_threads_.own();
      own->add(own->joined({*offset + size, more}));
    }
  }
  if (!offset) offset = take(size);
  if (!offset) {
    collect_from_threads();
    offset = take(size);
  }
  return offset ? std::make_shared<Region>(*this, *offset, size) : nullptr;
}

void Arena::release(const Region& region) {
  const auto own = of_threads_.at(region.shard);
  const FreeRanges::Range range = own->joined({region.offset, region.size});
  range.size < kThreadFloats ? own->add(range) : give_back(range);
}

std::optional<Index> Arena::take(Index size) {
  const auto lock = spin_lock(mutex_);
  std::optional<Index> offset = common_.take(size);
  if (!offset && end_ + size <= most_) offset = std::exchange(end_, end_ + size);
  if (offset) used_ += size;
  highest_end_ = std::max(highest_end_, end_);
  return offset;
}

void Arena::give_back(FreeRanges::Range range) {
  const auto lock = spin_lock(mutex_);
  used_ -= range.size;
  range = common_.joined(range);
  if (range.offset + range.size < end_) return common_.add(range);
  end_ = range.offset;
}

void Arena::collect_from_threads() {
  for (const auto& own : of_threads_.all()) {
    for (const auto& [offset, size] : own->take_all()) give_back({offset, size});
  }
}

float* Arena::data() {
  auto lock = spin_lock(mutex_);
  const Index needed = std::min(highest_end_, most_);
  const Index size = std::min(most_, std::max<Index>(highest_end_, 2 * size_));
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
  collect_from_threads();
  const auto lock = spin_lock(mutex_);
  most_ = size_;
}

}  // namespace shoal
