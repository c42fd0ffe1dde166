#include "model/training/held_out.h"

#include <deque>
#include <numeric>

namespace shoal {
namespace {

/// They fall on all places of the season in turn.
Origins spread_origins(Origins all, Index most, Index season) {
  Index stride = std::max<Index>(1, ceil_div(all.count - 1, most - 1));
  while (std::gcd(stride, season) > 1 && stride < all.count - 1) ++stride;
  const Index count = 1 + (all.count - 1) / stride;
  return {all[all.count - 1] - (count - 1) * stride, count, stride};
}

}  // namespace

HeldOutTrial HeldOutTrial::run(const Forecaster& forecaster, Index boundary, Index most_steps) {
  const TargetHistory& past = forecaster.past();
  const Index horizon = forecaster.horizon();
  const Origins origins = spread_origins(scored_origins(forecaster, boundary),
                                         std::max<Index>(3, most_steps / horizon), past.season());
  const std::vector<SourceForecasts> all = forecaster.sources(origins);
  const Evidence none =
      Evidence::before_errors(forecaster.prior_odds(), forecaster.combines_means());
  Evidence known = none;
  std::deque<Evidence> pending;
  Scorer scorer(forecaster, boundary);
  std::vector<double> values;
  for (Index i = 0; i < origins.count; ++i) {
    for (; !pending.empty() && std::ssize(pending) * origins.stride >= horizon; pending.pop_front())
      known += pending.front();
    const Combination combination = FleetEvidence().combination(known);
    const auto steps = std::span(all).subspan(i * horizon, horizon);
    values.clear();
    forecaster.combine(origins[i], steps, combination, {}, values);
    scorer.add(origins[i], values);

    Evidence& own = pending.emplace_back(none);
    double counted = 0;
    for (Index h = 0; h < horizon; ++h) {
      const double truth = past.counted_truth(origins[i] + h);
      if (std::isnan(truth) || steps[h].is_closed) continue;
      own.add(steps[h], forecaster.combined(steps[h], combination), truth,
              past.series().weight(origins[i] + h));
      ++counted;
    }
    // The errors of one horizon repeat each other, and so do horizons that overlap.
    const Index new_steps = i == 0 ? horizon : std::min(horizon, origins.stride);
    own.trials =
        std::pow(counted, 0.25) * static_cast<double>(new_steps) / static_cast<double>(horizon);
  }
  for (const Evidence& own : pending) known += own;
  return {scorer.total(), known};
}

}  // namespace shoal
