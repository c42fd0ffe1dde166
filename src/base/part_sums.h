#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "base/aligned.h"
#include "base/thread_pool.h"

namespace shoal {

/// Adds the arrays that the parts of some rows give, in double and in the parts' own order. Parts
/// run in rounds to bound the memory, and the size of a round does not show in the sum.
class PartSums {
 public:
  /// run(part, values) writes `size` floats and returns a loss. This returns the losses' sum.
  template <class Run>
  double add(ThreadPool& pool, Index parts, Index size, const Run& run) {
    constexpr Index kRoundFloats = Index{1} << 18;
    const Index round = std::min(parts, std::max<Index>(pool.size(), kRoundFloats / size));
    values_.resize(std::max<Index>(round * size, std::ssize(values_)));
    losses_.resize(round);
    total_.resize(size);
    double loss = 0;
    for (Index first = 0; first < parts; first += round) {
      const Index count = std::min(round, parts - first);
      pool.for_each(count, [&](Index i) { losses_[i] = run(first + i, &values_[i * size]); });
      add_round(pool, count, first == 0, [&](Index i) { return &values_[i * size]; });
      for (Index i = 0; i < count; ++i) loss += losses_[i];
    }
    return loss;
  }

  /// The same for arrays that are there already.
  void add(ThreadPool& pool, std::span<const float* const> parts, Index size);

  [[nodiscard]] std::span<const double> total() const { return total_; }
  void write(std::span<float> out) const;

 private:
  void add_round(ThreadPool& pool, Index count, bool is_first,
                 const std::function<const float*(Index)>& part);

  Floats values_;
  std::vector<double> losses_;
  std::vector<double> total_;
};

}  // namespace shoal
