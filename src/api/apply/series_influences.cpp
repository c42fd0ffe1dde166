#include "api/apply/series_influences.h"

#include <algorithm>
#include <numeric>

#include "data/table/sampling.h"
#include "model/forecast/forecast_parts.h"

namespace shoal {
namespace {

constexpr Index kExplainedForecasts = 64;
constexpr Index kMostExplainedTargets = 8;

/// As it was known at `origin`.
Series series_at(const Series& whole, Index origin, Index horizon) {
  Series series = whole;
  series.history = origin;
  series.ahead.resize(horizon);
  std::iota(series.ahead.begin(), series.ahead.end(), origin);
  for (std::vector<double>& values : series.targets)
    std::fill(values.begin() + std::min(origin, std::ssize(values)), values.end(), NAN);
  return series;
}

}  // namespace

SeriesInfluences::SeriesInfluences(ModelInput& input, std::span<const Index> groups)
    : input_(input), schema_(input.model.schema), names_(forecast_part_names(schema_)) {
  names_.erase(names_.begin());
  // The season alone is in the plots of the series.
  if (!schema_.events && known_places(schema_).empty()) return;
  const Index targets = std::min(kMostExplainedTargets, std::ssize(schema_.targets));
  std::vector lowest(groups.begin(), groups.end());
  std::erase_if(lowest, [&](Index group) { return input.data->is_total(group); });
  for (const Index group : some_of(lowest, kExplainedForecasts / 2))
    by_group_[group].assign(targets, Tallies(names_.size()));
}

void SeriesInfluences::add(const SeriesVisitor::Visit& one) {
  const TargetHistory& past = one.forecaster.past();
  const auto own = by_group_.find(one.group);
  if (own == by_group_.end() || past.target() >= std::ssize(own->second)) return;
  Tallies& tallies = own->second[past.target()];
  const Index history = past.series().history;
  const Origins origins =
      Origins::spread(std::max(one.forecaster.first_origin(), (past.start() + history) / 2),
                      history - schema_.horizon + 1, kExplainedForecasts / std::ssize(by_group_));
  for (Index i = 0; i < origins.count; ++i) add_forecast(one, origins[i], tallies);
  if (schema_.events) add_events(one, tallies[1]);
}

void SeriesInfluences::add_forecast(const SeriesVisitor::Visit& one, Index origin,
                                    Tallies& tallies) const {
  const Index horizon = schema_.horizon;
  const Series series = series_at(one.forecaster.past().series(), origin, horizon);
  const TargetHistory past = input_.model.history(series, one.forecaster.past().target());
  if (past.start() == origin) return;
  const std::vector<double> parts =
      forecast_parts(input_.engine.device, input_.model, past, one.members, one.trained_target,
                     input_.settings.forecast);
  for (Index h = 0; h < horizon; ++h) {
    if (!series.has_row(origin + h)) continue;
    const auto part = [&](Index tally) { return parts[(1 + tally) * horizon + h]; };
    tallies[0].add(NAN, part(0));
    Index input = 0;
    Index tally = 2;
    for (const Feature& feature : schema_.features) {
      const auto inputs = std::span(series.inputs).subspan(input, feature.inputs());
      input += feature.inputs();
      if (feature.timing != Timing::known) continue;
      const auto is_set = [&](const std::vector<double>& own) { return own[origin + h] == 1; };
      if (const auto level = std::ranges::find_if(inputs, is_set);
          feature.kind == FeatureKind::category && level != inputs.end()) {
        tallies[tally].add(feature.levels[level - inputs.begin()], part(tally));
      } else {
        const bool is_plain =
            feature.kind == FeatureKind::number && feature.transform == Transform::none;
        tallies[tally].add(is_plain ? inputs.front()[origin + h] : NAN, part(tally));
      }
      ++tally;
    }
  }
}

/// They are rare, and their effects are known at every step, so it takes the whole history.
void SeriesInfluences::add_events(const SeriesVisitor::Visit& one, InfluenceTally& tally) const {
  const TargetHistory& past = one.forecaster.past();
  const Series& series = past.series();
  const Effects& effects = one.trained_target.effects;
  const TargetHistory without = window_history(schema_, past, &*input_.model.mixing, effects);
  std::map<Index, Index> own_days;
  for (const auto& [step, term] : event_steps(schema_, series)) {
    if (term.offset == 0) own_days.emplace(step, term.event);
  }
  const std::vector<Index> closed = effects.events.closed_steps(schema_, series);
  for (Index step = without.start(); step < series.history; ++step) {
    const bool is_closed = std::ranges::count(closed, step) > 0;
    const double part = past.truth(step) - (is_closed ? without[step] : without.truth(step));
    if (const auto event = own_days.find(step); event != own_days.end()) {
      tally.add(schema_.events->names[event->second], part);
    } else {
      tally.add(NAN, part);
    }
  }
}

std::vector<Influences> SeriesInfluences::summary() const {
  std::vector<Influences> all;
  for (std::size_t t = 0; !by_group_.empty() && t < by_group_.begin()->second.size(); ++t) {
    Influences& own =
        all.emplace_back(Influences{schema_.targets[t].name, schema_.targets[t].name});
    for (std::size_t i = 0; i < names_.size(); ++i) {
      InfluenceTally tally;
      for (const auto& [group, by_target] : by_group_) tally.add(by_target[t][i]);
      if (i != 1 || schema_.events) own.inputs.push_back(std::move(tally).summary(names_[i]));
    }
  }
  return all;
}

}  // namespace shoal
