#include "optim/strategy.h"

#include <algorithm>

#include "optim/noise.h"

namespace shoal {

Strategy::Strategy(const SearchSetup& setup, float usual_sigma)
    : StrategyCore(setup, usual_sigma),
      pool_(setup.pool),
      candidates_(setup.space, 2 * pairs() + 1),
      normals_(pairs(), dimensions()) {
  centre.resize(dimensions());
  spread.resize(dimensions(), 1);
}

void Strategy::sample(Index generation) {
  for_items(pool_, pairs(), dimensions(),
            [&](Index pair) { Noise(seed(), generation, pair).normal(normals_[pair]); });
  const Vectors& ways = directions();
  candidates_.place(0, centre);
  for_items(pool_, 2 * pairs(), dimensions(), [&](Index side) {
    const float reach = side % 2 == 0 ? sigma : -sigma;
    candidates_.place_at(1 + side, [&, reach, way = ways[side / 2]](Index i) {
      return side_of(centre[i], reach, spread[i], way[i]);
    });
  });
}

bool Strategy::tell(std::span<const double> losses) {
  learn(losses);
  for (float& x : centre) x = confine(x, -kFarthest, kFarthest);
  for (float& x : spread) x = confine(x, kLeastSpread, kMostSpread);
  return true;
}

Strategy::Moments Strategy::moments(std::span<const PairValue> values,
                                    const Vectors& directions) const {
  Moments sums{std::vector<float>(dimensions()), std::vector<float>(dimensions())};
  // However many pairs there are, a part stays a few vectors wide.
  for_parts(pool_, dimensions(), std::min<Index>(pairs(), 512), [&](Index first, Index end) {
    for (Index pair = 0; pair < pairs(); ++pair) {
      const PairValue value = values[pair];
      const std::span<const float> way = directions[pair];
      for (Index i = first; i < end; ++i) {
        const float x = way[i];
        sums.first[i] += value.difference * x;
        sums.second[i] += value.sum * x * x;
      }
    }
  });
  return sums;
}

}  // namespace shoal
