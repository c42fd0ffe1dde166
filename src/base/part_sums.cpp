#include "base/part_sums.h"

namespace shoal {

void PartSums::add(ThreadPool& pool, std::span<const float* const> parts, Index size) {
  total_.resize(size);
  add_round(pool, std::ssize(parts), true, [&](Index i) { return parts[i]; });
}

void PartSums::write(std::span<float> out) const {
  std::ranges::transform(total_, out.begin(), [](double sum) { return static_cast<float>(sum); });
}

void PartSums::add_round(ThreadPool& pool, Index count, bool is_first,
                         const std::function<const float*(Index)>& part) {
  constexpr Index kSumFloats = Index{1} << 14;
  const Index size = std::ssize(total_);
  pool.for_each(ceil_div(size, kSumFloats), [&](Index piece) {
    const Index from = piece * kSumFloats;
    const Index length = std::min(size - from, kSumFloats);
    double* const totals = &total_[from];
    if (is_first) std::fill_n(totals, length, 0.0);
    for (Index i = 0; i < count; ++i) {
      const float* const values = part(i) + from;
      for (Index w = 0; w < length; ++w) totals[w] += values[w];
    }
  });
}

}  // namespace shoal
