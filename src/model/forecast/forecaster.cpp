#include "model/forecast/forecaster.h"

#include <algorithm>
#include <cmath>

namespace shoal {

Forecaster::Forecaster(Device& device, const Schema& schema, const TargetHistory& past,
                       std::initializer_list<Source> sources, bool was_negative)
    : device_(device), schema_(schema), past_(past), was_negative_(was_negative) {
  for (const auto& [ensemble, scale] : sources) {
    if (!scale || !ensemble.is_trained()) continue;
    if (ensembles_.empty()) {
      warp_ = {ensemble.transform.transform, scale->floor};
      counts_ = ensemble.transform.counts;
      aims_at_mean_ = counts_ || ensemble.member<SeriesMember>().aims_at_mean();
    }
    ensembles_.push_back(
        {ensemble, *scale, ScaledSeries(schema, past, ensemble.transform, *scale), ensemble.trust});
    for (Index i = 0; i < std::ssize(ensemble.members); ++i) {
      const auto& member = ensemble.member<SeriesMember>(i);
      const Index first = past.start() + member.least_steps(ensemble.transform.season);
      if (member.is_trained()) first_served_ = std::min(first, first_served_.value_or(first));
      runs_through_ |= member.runs_through();
    }
  }
}

Index Forecaster::piece(Index origins) const {
  if (!runs_through_) return ceil_div(Index{1} << 16, horizon());
  // Each piece runs from the first step, so only a bound on their number keeps the time linear.
  constexpr Index kMostPieces = 8;
  return std::max(ceil_div(Index{1} << 22, horizon()), ceil_div(origins, kMostPieces));
}

std::vector<double> Forecaster::run(const ScaledEnsemble& own, const SeriesMember& member,
                                    Origins origins) const {
  std::vector<double> values(origins.count * horizon(), std::nan(""));
  const SeriesTransform& transform = own.ensemble.transform;
  const Index too_early =
      std::max<Index>(0, past_.start() + member.least_steps(transform.season) - origins.first);
  const Index skipped = ceil_div(too_early, origins.stride);
  if (skipped >= origins.count) return values;
  origins = origins.part(skipped, origins.count);

  const std::vector<double> scaled =
      member.forecast(device_, schema_, transform, own.scaled,
                      {origins.first - past_.start(), origins.count, origins.stride}, own.trust);
  const PointTransform warp{transform.transform, own.scale.floor};
  for (Index i = 0; i < origins.count; ++i) {
    const auto explained = [&](Index ahead) {
      return own.scaled.explained.empty()
                 ? 0
                 : own.scaled.explained[origins[i] - past_.start() + ahead];
    };
    double level = warp.apply(past_.naive(origins[i])) - explained(-1);
    for (Index h = 0; h < horizon(); ++h) {
      const double value =
          own.scale.target.center + own.scale.target.spread * scaled[i * horizon() + h];
      level = takes_differences(transform.transform) ? level + value : value;
      values[(skipped + i) * horizon() + h] = warp.undo(level + explained(h));
    }
  }
  return values;
}

std::vector<double> Forecaster::forecast(Origins origins) const {
  std::vector<std::vector<double>> by_net;
  for (const ScaledEnsemble& own : ensembles_) {
    for (Index i = 0; i < std::ssize(own.ensemble.members); ++i) {
      const auto& member = own.ensemble.member<SeriesMember>(i);
      if (member.is_trained()) by_net.push_back(run(own, member, origins));
    }
  }
  std::vector<double> values;
  values.reserve(origins.count * horizon());
  std::vector<double> votes;
  for (Index i = 0; i < origins.count; ++i) {
    for (Index h = 0; h < horizon(); ++h) {
      votes.clear();
      for (const std::vector<double>& own : by_net) {
        if (std::abs(own[values.size()]) <= Packed::kLargest) votes.push_back(own[values.size()]);
      }
      if (votes.empty()) votes.push_back(past_.seasonal_naive(origins[i], h));
      std::ranges::sort(votes);
      values.push_back(
          bound(origins[i], (votes[votes.size() / 2] + votes[(votes.size() - 1) / 2]) / 2));
    }
  }
  return values;
}

}  // namespace shoal
