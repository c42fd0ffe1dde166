#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace shoal {

constexpr std::size_t kCacheLine = 64;

/// Starts each block on a cache line, so that no vector load straddles two.
template <class T>
struct AlignedAllocator {
  using value_type = T;

  AlignedAllocator() = default;
  template <class U>
  explicit AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new (count * sizeof(T), std::align_val_t{kCacheLine}));
  }
  void deallocate(T* block, std::size_t /*count*/) {
    ::operator delete (block, std::align_val_t{kCacheLine});
  }
  bool operator==(const AlignedAllocator&) const = default;
};

using Floats = std::vector<float, AlignedAllocator<float>>;

}  // namespace shoal
