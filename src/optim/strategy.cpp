#include "optim/strategy.h"

#include <algorithm>

#include "optim/noise.h"
#include "optim/ranks.h"

namespace shoal {

Strategy::Strategy(const SearchSetup& setup, float usual_sigma)
    : sigma(first_sigma(setup.optim, setup.space, usual_sigma)),
      pool_(setup.pool),
      seed_(setup.seed),
      pairs_(std::max<Index>(1, (setup.optim.population - 1) / 2)),
      settling_(setup.space.start_is_trained),
      candidates_(setup.space, 2 * pairs_ + 1),
      normals_(pairs_, dimensions()) {
  centre.resize(dimensions());
  spread.resize(dimensions(), 1);
}

std::span<const float> Strategy::ask() {
  if (!asked_) {
    for_items(pool_, pairs_, dimensions(),
              [&](Index pair) { Noise(seed_, generation_, pair).normal(normals_[pair]); });
    const Vectors& ways = directions();
    candidates_.place(0, centre);
    for_items(pool_, 2 * pairs_, dimensions(), [&](Index side) {
      const float reach = side % 2 == 0 ? sigma : -sigma;
      candidates_.place_at(1 + side, [&, reach, way = ways[side / 2]](Index i) {
        return centre[i] + reach * spread[i] * way[i];
      });
    });
    ++generation_;
    asked_ = true;
  }
  return candidates_.first(2 * pairs_ + 1);
}

bool Strategy::tell(std::span<const double> losses) {
  asked_ = false;
  const std::span<const double> sides = losses.subspan(1);
  const double middle = comparable(losses.front());
  const double best = comparable(std::ranges::min(sides, {}, comparable));
  const double worst = comparable(std::ranges::max(sides, {}, comparable));
  if (std::min(middle, best) == kInvalidLoss && !last_valid_.empty()) {
    centre = last_valid_;
    return true;
  }
  if (std::min(middle, best) < kInvalidLoss) last_valid_ = centre;

  if (middle < best && (settling_ || best == worst)) {
    sigma /= 2;
  } else if (best == worst && middle == best) {
    widen();
  } else {
    settling_ = false;
    const std::vector<float> ranked = rank_values(sides, by_rank);
    std::vector<PairValue> values(pairs_);
    for (Index pair = 0; pair < pairs_; ++pair) {
      const float plus = ranked[2 * pair];
      const float minus = ranked[2 * pair + 1];
      values[pair] = {plus - minus, plus + minus};
    }
    adapt(values);
  }
  sigma = confine(sigma, kLeastSigma, kMostSigma);
  for (float& x : centre) x = confine(x, -kFarthest, kFarthest);
  for (float& x : spread) x = confine(x, 1e-6F, 1e3F);
  return true;
}

void Strategy::serialize(Archive& archive) {
  // A generation that was asked for is drawn again.
  Index told = generation_ - (asked_ ? 1 : 0);
  archive(told, centre, spread, sigma, settling_, last_valid_);
  if (archive.reads()) generation_ = told;
}

/// Looks for the edge of a plateau, but no farther than a few times the weights' usual size.
void Strategy::widen() {
  if (sigma * std::ranges::max(spread) < 3) sigma *= 1.25F;
}

Strategy::Moments Strategy::moments(std::span<const PairValue> values,
                                    const Vectors& directions) const {
  Moments sums{std::vector<float>(dimensions()), std::vector<float>(dimensions())};
  // However many pairs there are, a part stays a few vectors wide.
  for_parts(pool_, dimensions(), std::min<Index>(pairs_, 512), [&](Index first, Index end) {
    for (Index pair = 0; pair < pairs_; ++pair) {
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
