#include "api/apply/series_influences.h"

#include <algorithm>

#include "data/table/sampling.h"
#include "model/forecast/forecast_parts.h"

namespace shoal {
namespace {

constexpr Index kExplainedForecasts = 64;
constexpr Index kMostExplainedTargets = 8;

/// As it was known after its last value before `origin`. It may lack some of its steps ahead.
Series series_at(const TargetHistory& past, Index origin, Index horizon) {
  Series series = past.series();
  while (origin > past.start() + 1 && std::isnan(past.truth(origin - 1))) --origin;
  series.ahead.clear();
  for (Index step = origin; step < series.history && std::ssize(series.ahead) < horizon; ++step) {
    if (!series.is_closed(step)) series.ahead.push_back(step);
  }
  series.history = origin;
  for (std::vector<double>& values : series.targets)
    std::fill(values.begin() + std::min<Index>(origin, std::ssize(values)), values.end(), NAN);
  return series;
}

}  // namespace

SeriesInfluences::SeriesInfluences(ModelInput& input, std::span<const Index> groups)
    : input_(input), schema_(input.model.schema), names_(forecast_part_names(schema_)) {
  names_.erase(names_.begin());
  // The season alone is in the plots of the series.
  if (!schema_.events && known_places(schema_).empty()) return;
  const Index targets = std::min<Index>(kMostExplainedTargets, std::ssize(schema_.targets));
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
  const Series series = series_at(one.forecaster.past(), origin, horizon);
  if (std::ssize(series.ahead) < horizon) return;
  const TargetHistory past = input_.model.history(series, one.forecaster.past().target());
  if (past.start() == series.history) return;
  const std::vector<double> parts =
      forecast_parts(input_.engine.device, input_.model, past, one.members, one.trained_target,
                     input_.settings.forecast);
  for (Index h = 0; h < horizon; ++h) {
    if (!series.has_row(series.ahead[h])) continue;
    const auto part = [&](Index tally) { return parts[(1 + tally) * horizon + h]; };
    tallies[0].add(NAN, part(0));
    Index input = 0;
    Index tally = 2;
    for (const Feature& feature : schema_.features) {
      const auto inputs = std::span(series.inputs).subspan(input, feature.inputs());
      input += feature.inputs();
      if (feature.timing != Timing::known) continue;
      const auto is_set = [&](const std::vector<double>& own) { return own[series.ahead[h]] == 1; };
      if (const auto level = std::ranges::find_if(inputs, is_set);
          feature.kind == FeatureKind::category && level != inputs.end()) {
        tallies[tally].add(feature.levels[level - inputs.begin()], part(tally));
      } else {
        const bool is_plain =
            feature.kind == FeatureKind::number && feature.transform == Transform::none;
        tallies[tally].add(is_plain ? inputs.front()[series.ahead[h]] : NAN, part(tally));
      }
      ++tally;
    }
  }
}

/// They are rare, and their effects are known at every step, so it takes the whole history. An
/// event counts with the steps around it.
void SeriesInfluences::add_events(const SeriesVisitor::Visit& one, InfluenceTally& tally) const {
  const TargetHistory& past = one.forecaster.past();
  const Series& series = past.series();
  const Effects& effects = one.trained_target.effects;
  const TargetHistory without = window_history(schema_, past, &*input_.model.mixing, effects);
  std::map<Index, EventTerm> nearest;
  for (const auto& [step, term] : event_steps(schema_, series)) {
    EventTerm& own = nearest.try_emplace(step, term).first->second;
    if (std::abs(term.offset) < std::abs(own.offset)) own = term;
  }
  const std::vector<Index> closed = effects.events.closed_steps(schema_, series);
  std::map<Index, std::pair<double, double>> sums_and_dates;
  for (Index step = without.start(); step < series.history; ++step) {
    const bool is_closed = std::ranges::count(closed, step) > 0;
    const double part = past.truth(step) - (is_closed ? without[step] : without.truth(step));
    tally.add(NAN, part);
    const auto own = nearest.find(step);
    if (own == nearest.end() || std::isnan(part)) continue;
    auto& [sum, dates] = sums_and_dates[own->second.event];
    sum += part;
    dates += own->second.offset == 0 && own->second.hour == 0 ? 1 : 0;
  }
  for (const auto& [event, own] : sums_and_dates) {
    if (own.first != 0)
      tally.add(schema_.events->names[event], own.first / std::max(1.0, own.second));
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
