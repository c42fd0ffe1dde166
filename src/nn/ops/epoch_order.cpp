#include "nn/ops/epoch_order.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "base/random.h"

namespace shoal {

void EpochOrder::read(const RowSource& source, Index first, std::span<Index> rows) const {
  const Permutation shuffle(source.size(), seed, epoch);
  if (bucket == 0) return shuffle.read(first, std::ssize(rows), rows.data());

  // A window of the shuffled rows is sorted and cut into buckets, which are then shuffled. With
  // more of them a row would meet the same few others in every epoch.
  constexpr Index kBuckets = 8;
  const Index size = kBuckets * bucket;
  std::vector<Index> window;
  for (Index at = first / size * size; !rows.empty(); at += size) {
    window.resize(std::min(size, source.size() - at));
    shuffle.read(at, std::ssize(window), window.data());
    const Index whole = std::ssize(window) / bucket;
    // A bucket's first row before the sorting is a random number, and so ranks it.
    std::array<Index, kBuckets> places{};
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(std::span(places).first(whole), {},
                             [&](Index place) { return window[place * bucket]; });
    std::ranges::stable_sort(std::span(window).first(whole * bucket), {},
                             [&](Index row) { return source.history(row).steps(); });
    for (Index i = std::max<Index>(0, first - at); i < std::ssize(window) && !rows.empty(); ++i) {
      rows.front() = window[places[i / bucket] * bucket + i % bucket];
      rows = rows.subspan(1);
    }
  }
}

}  // namespace shoal
