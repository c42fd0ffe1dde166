#include "optim/strategy_core.h"

#include <algorithm>

#include "optim/candidates.h"
#include "optim/ranks.h"

namespace shoal {

StrategyCore::StrategyCore(const SearchSetup& setup, float usual_sigma)
    : sigma(first_sigma(setup.optim, setup.space, usual_sigma)),
      seed_(setup.seed),
      pairs_(std::max<Index>(1, (setup.optim.population - 1) / 2)),
      settling_(setup.space.start_is_trained) {}

Index StrategyCore::sample_once() {
  if (!asked_) {
    sample(generation_++);
    asked_ = true;
  }
  return 2 * pairs_ + 1;
}

void StrategyCore::learn(std::span<const double> losses) {
  asked_ = false;
  const std::span<const double> sides = losses.subspan(1);
  const double middle = comparable(losses.front());
  const double best = comparable(std::ranges::min(sides, {}, comparable));
  const double worst = comparable(std::ranges::max(sides, {}, comparable));
  if (std::min(middle, best) < kInvalidLoss) {
    keep_centre();
    has_kept_centre_ = true;
  } else if (has_kept_centre_) {
    return restore_centre();
  }

  if (middle < best && (settling_ || best == worst)) {
    sigma /= 2;
  } else if (best == worst && middle == best) {
    // It looks for the edge of a plateau, but no farther than a few times the weights' usual size.
    if (sigma * widest_spread() < 3) sigma *= 1.25F;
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
}

void StrategyCore::exchange(Archive& archive, std::vector<float>& centre,
                            std::vector<float>& spread, std::vector<float>& kept_centre) {
  // A generation that was asked for is drawn again.
  Index told = generation_ - (asked_ ? 1 : 0);
  archive(told, centre, spread, sigma, settling_, kept_centre);
  if (!archive.reads()) return;
  Archive::expect(kept_centre.empty() || kept_centre.size() == centre.size());
  generation_ = told;
  asked_ = false;
  has_kept_centre_ = !kept_centre.empty();
}

}  // namespace shoal
