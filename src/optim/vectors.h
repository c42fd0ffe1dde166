#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/thread_pool.h"

namespace shoal {

/// Vectors of one length, end to end. They begin as zeros.
class Vectors {
 public:
  Vectors(Index count, Index length) : length_(length), values_(count * length) {}

  std::span<float> operator[](Index i) { return {values_.data() + i * length_, size()}; }
  std::span<const float> operator[](Index i) const {
    return {values_.data() + i * length_, size()};
  }
  [[nodiscard]] std::span<const float> first(Index count) const {
    return {values_.data(), count * size()};
  }
  std::span<float> all() { return values_; }
  void serialize(auto& archive) { archive(values_); }

 private:
  [[nodiscard]] std::size_t size() const { return length_; }

  Index length_;
  std::vector<float> values_;
};

/// Calls body(first, end) on parts of 0 .. count-1, where an item touches `work` floats. Parts are
/// large enough to repay waking a thread.
template <class Body>
void for_parts(ThreadPool& pool, Index count, Index work, const Body& body) {
  constexpr Index kPartWork = Index{1} << 16;
  const Index size = ceil_div(kPartWork, std::max<Index>(1, work));
  pool.for_each(ceil_div(count, size),
                [&](Index part) { body(part * size, std::min(count, (part + 1) * size)); });
}

/// The same, calling body(item).
template <class Body>
void for_items(ThreadPool& pool, Index count, Index work, const Body& body) {
  for_parts(pool, count, work, [&](Index first, Index end) {
    for (Index item = first; item < end; ++item) body(item);
  });
}

}  // namespace shoal
