#include "backend/gpu/driver/device_memory.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "base/fail.h"
#include "base/text.h"

namespace shoal {
namespace {

constexpr Index kAddressGap = Index{1} << 24;
constexpr Index kMostSpareBytes = Index{1} << 30;

std::uintptr_t fresh_address(Index bytes) {
  static std::atomic<std::uintptr_t> next = std::uintptr_t{1} << 55;
  return next.fetch_add(round_up(bytes, kAddressGap) + kAddressGap);
}

}  // namespace

Index DeviceMemory::capacity_for(Index bytes) const {
  // A simulator sees an overrun only if the block ends where the allocation does.
  if (!info_.is_card) return std::max<Index>(bytes, 1);
  const auto step = std::clamp<Index>(std::bit_floor<std::uint64_t>(bytes) / 8, 512, 2 << 20);
  return std::min(round_up(std::max<Index>(bytes, 1), step), info_.largest_block);
}

void* DeviceMemory::take(Index capacity) {
  if (const auto spare = spare_.extract(capacity)) {
    spare_bytes_ -= capacity;
    return spare.mapped();
  }
  // Some drivers promise memory that they do not have.
  const auto ask = [&] {
    return used_bytes_ + spare_bytes_ + capacity <= info_.memory ? driver_.allocate(capacity)
                                                                 : nullptr;
  };
  if (void* handle = ask()) return handle;
  trim();
  return ask();
}

void* DeviceMemory::allocate(Index bytes) {
  if (bytes < 0 || bytes > info_.largest_block) {
    fail_device(
        "out of memory: {} are needed in one block, but the device allows at most {}. Use smaller "
        "sizes, or the CPU",
        size_in_words(bytes), size_in_words(info_.largest_block));
  }
  const Index capacity = capacity_for(bytes);
  void* handle = take(capacity);
  if (handle == nullptr) {
    fail_device(
        "out of memory: {} more are needed, and shoal holds {} of its {}. Use smaller "
        "sizes or the CPU, or stop other programs that use it",
        size_in_words(bytes), size_in_words(used_bytes_), size_in_words(info_.memory));
  }
  used_bytes_ += capacity;
  const std::uintptr_t address = fresh_address(bytes);
  blocks_.emplace(address, Block{handle, bytes, capacity});
  return std::bit_cast<void*>(address);
}

void DeviceMemory::release(const void* address) {
  const Block block = blocks_.extract(std::bit_cast<std::uintptr_t>(address)).mapped();
  used_bytes_ -= block.capacity;
  spare_bytes_ += block.capacity;
  spare_.emplace(block.capacity, block.handle);
  if (spare_bytes_ > std::min(info_.memory / 8, kMostSpareBytes)) trim();
}

void DeviceMemory::trim() {
  driver_.wait();
  while (!spare_.empty()) {
    const auto spare = spare_.extract(spare_.begin());
    spare_bytes_ -= spare.key();
    driver_.release(spare.mapped());
  }
}

DevicePlace DeviceMemory::find(const void* address, Index bytes) const {
  const auto at = std::bit_cast<std::uintptr_t>(address);
  if (const auto after = blocks_.upper_bound(at); after != blocks_.begin()) {
    const auto& [start, block] = *std::prev(after);
    const auto offset = static_cast<Index>(at - start);
    // An empty view may point somewhat past the end, and is never read.
    if (bytes == 0 && offset < block.bytes + kAddressGap / 2) return {block.handle, offset};
    if (bytes > 0 && bytes <= block.bytes - offset) return {block.handle, offset};
  }
  fail_device("{} bytes at {} are not within one allocation on this device", bytes, address);
}

}  // namespace shoal
