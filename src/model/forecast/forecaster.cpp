#include "model/forecast/forecaster.h"

#include <algorithm>
#include <cmath>

namespace shoal {

Forecaster::Forecaster(Device& device, const Schema& schema, const TargetHistory& past,
                       std::initializer_list<Source> sources, bool was_negative)
    : device_(device), schema_(schema), past_(past), was_negative_(was_negative) {
  for (const auto& [team, scale] : sources) {
    if (!scale || !team.has_weights()) continue;
    if (teams_.empty()) {
      warp_ = {team.view.transform, scale->floor};
      counts_ = team.view.counts;
      aims_at_mean_ = counts_ || team.nets.front().loss == Loss::mse;
    }
    teams_.push_back({team, *scale, ScaledSeries(schema, past, team.view, *scale), team.trust});
    for (const SeriesNet& net : team.nets) {
      const Index first = past.start() + net.form.least_steps(team.view.season);
      if (!net.weights.empty()) first_served_ = std::min(first, first_served_.value_or(first));
      runs_through_ |= net.form.reach == Reach::series;
    }
  }
}

Index Forecaster::piece(Index origins) const {
  if (!runs_through_) return ceil_div(Index{1} << 16, horizon());
  // Each piece runs from the first step, so only a bound on their number keeps the time linear.
  constexpr Index kMostPieces = 8;
  return std::max(ceil_div(Index{1} << 22, horizon()), ceil_div(origins, kMostPieces));
}

std::vector<double> Forecaster::run(const Seen& seen, const SeriesNet& net, Origins origins) const {
  std::vector<double> values(origins.count * horizon(), std::nan(""));
  const SeriesTransform& view = seen.team.view;
  const Index too_early =
      std::max<Index>(0, past_.start() + net.form.least_steps(view.season) - origins.first);
  const Index skipped = ceil_div(too_early, origins.stride);
  if (skipped >= origins.count) return values;
  origins = origins.part(skipped, origins.count);

  Windows windows(WindowEncoder(schema_, view, net.form), {});
  const Architecture arch = net.arch(windows.encoder());
  windows.add(seen.signal, {origins.first - past_.start(), origins.count, origins.stride}, 0);
  const Index members = std::ssize(net.weights) / arch.weights();
  std::vector<float> outputs(members * horizon() * origins.count);
  device_.evaluate(arch, net.weights, windows, outputs);

  const PointTransform warp{view.transform, seen.scale.floor};
  std::vector<float> record(windows.encoder().inputs() + horizon());
  const auto anchors = std::span(record).last(horizon());
  for (Index i = 0; i < origins.count; ++i) {
    const double gain =
        windows.encoder().frame(seen.signal, origins[i] - past_.start(), record.data());
    const auto explained = [&](Index ahead) {
      return seen.signal.explained.empty()
                 ? 0
                 : seen.signal.explained[origins[i] - past_.start() + ahead];
    };
    double level = warp.apply(past_.naive(origins[i])) - explained(-1);
    for (Index h = 0; h < horizon(); ++h) {
      double sum = 0;
      for (Index member = 0; member < members; ++member) {
        const double output = seen.trust * outputs[(member * horizon() + h) * origins.count + i];
        sum += view.counts ? std::exp(output) : output;
      }
      const double value =
          seen.scale.target.center +
          seen.scale.target.spread * (anchors[h] + gain * sum / static_cast<double>(members));
      level = takes_differences(view.transform) ? level + value : value;
      values[(skipped + i) * horizon() + h] = warp.undo(level + explained(h));
    }
  }
  return values;
}

std::vector<double> Forecaster::forecast(Origins origins) const {
  std::vector<std::vector<double>> by_net;
  for (const Seen& seen : teams_) {
    for (const SeriesNet& net : seen.team.nets) {
      if (!net.weights.empty()) by_net.push_back(run(seen, net, origins));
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
