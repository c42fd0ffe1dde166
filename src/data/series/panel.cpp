#include "data/series/panel.h"

#include <algorithm>
#include <cmath>

#include "data/series/gap_checks.h"
#include "data/series/layout.h"

namespace shoal {

Panel::Panel(const Dataset& data, std::optional<Gaps> gaps, std::optional<Tick> cutoff,
             const Dataset* future)
    : data_(data),
      future_(future),
      gaps_(gaps),
      cutoff_(cutoff.value_or(kEndOfTime)),
      timeline_(data, gaps, cutoff, future) {
  const Dataset& whole = data.whole();
  if (!cutoff) refuse_vast_gap(whole, timeline_, gaps);
  const Index series = whole.groups.size();
  const bool is_complete =
      !data.sampled_rows() && whole.frame->rows == series * std::ssize(timeline_.ticks());
  if (series > 1 && !is_complete && timeline_.has_one_origin() && !schema().has_own_calendars)
    known_by_date_ = {whole, future != nullptr ? &future->whole() : nullptr};
}

bool Panel::shares_clock() const {
  for (Index group = 0; group < size(); ++group) {
    const Tick first = data_.times->ticks()[data_.groups.rows(group).front()];
    if (first != 0 && first != 1) return true;
  }
  return schema().clock->dated() || data_.has_totals();
}

Series Panel::make(Index group, Tick until, bool to_forecast, std::optional<Index> target) const {
  const std::vector<Index> rows = data_.groups.rows(group);
  const std::vector<Tick> ticks = ticks_of(data_, rows);
  const bool zeros = gaps_ == Gaps::zero;
  const Index reached =
      std::ranges::upper_bound(ticks, std::min({until, cutoff_, timeline_.end()})) - ticks.begin();
  Index past = reached;
  while (!zeros && past > 0 && !data_.encoder.has_target(rows[past - 1])) --past;
  const Spacing spacing = timeline_.spacing(std::span(ticks).first(past));
  Series series{data_.groups.id(group), spacing.calendar};
  series.is_total = data_.is_total(group);
  if (past == 0) return series;

  Layout layout(data_, timeline_, spacing, gaps_.has_value(), series);
  layout.add_history(std::span(rows).first(past), std::span(ticks).first(past));
  if (zeros || (to_forecast && timeline_.has_one_origin())) {
    layout.add_until_origin(std::span(rows).subspan(past, reached - past));
    past = reached;
  }
  const auto planned = future_ != nullptr ? future_->groups.find(series.id) : std::nullopt;
  const Tick last_unplanned = series.ticks.back();
  if (planned) {
    layout.add_horizon(*future_, future_->groups.rows(*planned));
  } else {
    layout.add_horizon(data_, std::span(rows).subspan(past));
  }
  // A recursive forecast may start at any of those steps, and its nets read a whole horizon.
  if (to_forecast) layout.add_padding(schema().horizon);
  read_values(planned
                  ? std::ranges::upper_bound(series.ticks, last_unplanned) - series.ticks.begin()
                  : series.steps(),
              target, series);
  return series;
}

std::vector<Tick> Panel::times_to_forecast(const Dataset& source,
                                           std::span<const Index> rows) const {
  std::vector<Tick> ticks = ticks_of(source, rows);
  if (timeline_.has_one_origin())
    std::erase_if(ticks, [&](Tick tick) { return tick <= timeline_.origin(); });
  ticks.resize(std::min<Index>(schema().horizon, std::ssize(ticks)));
  const Spacing spacing = timeline_.spacing(ticks);
  if (!timeline_.has_one_origin() || !spacing.is_shared || !spacing.calendar.is_anchored())
    return ticks;
  Series series;
  Layout layout(data_, timeline_, spacing, false, series);
  layout.start_at(timeline_.origin());
  layout.add_horizon(source, rows);
  return series.times_ahead();
}

void Panel::read_values(Index first_planned, std::optional<Index> target, Series& series) const {
  const std::vector<Timing> timings = input_timings(schema());
  const std::vector<double> unknown(series.steps(), std::nan(""));
  const bool reads_one = target && schema().separate_targets;
  const Index first_target = reads_one ? *target : 0;
  const Index end_target = reads_one ? *target + 1 : std::ssize(schema().targets);
  series.targets.resize(schema().targets.size());
  const auto targets = std::span(series.targets).subspan(first_target, end_target - first_target);
  std::ranges::fill(targets, unknown);
  series.inputs.assign(timings.size(), unknown);
  if (schema().weight) series.weights.assign(series.steps(), 1);
  // The steps to forecast take nothing from other series, unless nobody plans for this one.
  const bool guesses_ahead = cutoff_ != kEndOfTime || series.is_dormant();
  std::vector<double> values(timings.size());
  const bool reads_more = !timings.empty() || schema().weight;
  for (Index step = 0, steps = series.steps(); step < steps; ++step) {
    const Index row = series.rows[step];
    if (!series.has_row(step)) {
      for (Index i = 0; i < std::ssize(timings) && (guesses_ahead || step < series.ahead.front());
           ++i)
        series.inputs[i][step] = known_by_date_.at(series.ticks[step], i);
      if (gaps_ != Gaps::zero || series.is_closed(step) || series.ticks[step] > timeline_.end())
        continue;
      for (std::vector<double>& own : targets) own[step] = 0;
      if (step > 0 && schema().weight) series.weights[step] = series.weights[step - 1];
    } else if (step >= first_planned) {
      future_->encoder.read_inputs(row, values);
      auto next = values.begin();
      for (std::size_t i = 0; i < timings.size(); ++i) {
        if (timings[i] == Timing::known) series.inputs[i][step] = *next++;
      }
      series.rows[step] = Series::kAbsent;
    } else if (reads_more) {
      if (!values.empty()) data_.encoder.read_inputs(row, values);
      for (std::size_t i = 0; i < timings.size(); ++i) series.inputs[i][step] = values[i];
      if (schema().weight && data_.encoder.has_target(row))
        series.weights[step] = data_.encoder.weight(row);
    }
  }
  for (Index t = first_target; t < end_target; ++t) {
    data_.encoder.targets()[t].with_reader([&](const auto& read) {
      for (Index step = 0; step < series.steps(); ++step) {
        if (series.has_row(step)) series.targets[t][step] = read(series.rows[step]);
      }
    });
  }
}

std::optional<std::pair<Index, const Feature*>> first_unknown(const Schema& schema,
                                                              const Series& series) {
  for (const Index step : series.ahead) {
    Index input = 0;
    for (const Feature& feature : schema.features) {
      if (feature.timing == Timing::known && std::isnan(series.inputs[input][step]))
        return std::pair(step, &feature);
      input += feature.inputs();
    }
  }
  return std::nullopt;
}

}  // namespace shoal
