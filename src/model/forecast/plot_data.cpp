#include "model/forecast/plot_data.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "data/series/panel.h"

namespace shoal {

namespace {

/// The first step to show, if the plot should reach back to `wanted`.
Index first_shown(const TargetHistory& past, Index horizon, std::optional<Index> wanted = {}) {
  const Series& series = past.series();

  const Index usual = std::clamp<Index>(4 * std::max(horizon, past.season()), 60,
                                        std::max<Index>(200, 2 * horizon));
  const Index shown =
      std::clamp(wanted ? series.history - *wanted + usual / 2 : 0, usual, 3 * usual);
  return std::max(past.start(), series.history - shown);
}

/// Of `values`, which are by step: those from `first` on, but ahead only those that are forecast.
template <class T>
std::vector<T> at_shown_steps(const std::vector<T>& values, const Series& series, Index first) {
  std::vector<T> shown(values.begin() + first, values.begin() + series.ahead.front());
  for (const Index step : series.ahead) shown.push_back(values[step]);
  return shown;
}

}  // namespace

HeldOutForecasts HeldOutForecasts::of(const Forecaster& forecaster, Index boundary) {
  const Series& series = forecaster.past().series();
  const Index first = first_shown(forecaster.past(), forecaster.horizon());
  const Index from = std::max(boundary, first + (series.history - first) / 3);
  if (from >= series.history) return {};
  const Index horizon = forecaster.horizon();
  HeldOutForecasts own{
      series.ticks[from],
      forecaster.forecast({from, ceil_div(series.history - from, horizon), horizon}, horizon)};
  own.values.resize(series.history - from);
  return own;
}

PlotData PlotData::of(const TargetHistory& past, const Times& times, std::vector<Line> lines) {
  const Series& series = past.series();
  const Index horizon = std::ssize(series.ahead);
  PlotData plot{.first = lines.empty() ? first_shown(past, horizon)
                                       : first_shown(past, horizon, lines.front().from)};
  plot.is_cut = plot.first > past.start();
  plot.has_stopped = series.is_dormant();
  plot.ticks = at_shown_steps(series.ticks, series, plot.first);
  for (const Tick tick : plot.ticks) plot.times += times.text(tick) + '\n';
  // The steps since a series stopped are one more gap.
  const Index end = plot.has_stopped ? series.ahead.front() : series.history;
  bool has_gaps = false;
  for (Index step = plot.first; step < end; ++step) {
    plot.actual.push_back(step < series.history ? past.truth(step) : std::nan(""));
    has_gaps |= std::isnan(plot.actual.back()) && !series.is_closed(step);
  }
  for (Index step = plot.first; has_gaps && step < end; ++step) {
    plot.filled.push_back(series.is_closed(step) ? std::nan("")
                          : step < series.history
                              ? past[step]
                              : past.seasonal_naive(series.history, step - series.history));
  }
  std::erase_if(lines, [&](Line& line) { return (line.from -= plot.first) < 0; });
  plot.lines = std::move(lines);
  return plot;
}

void PlotData::add_forecast(std::string name, const Forecaster& forecaster,
                            std::span<const QuantileLevel> band) {
  const std::vector<double> values = forecaster.forecast_ahead(band);
  const auto limits = values.begin() + forecaster.horizon();
  lines.push_back({std::move(name),
                   forecaster.past().series().ahead.front() - first,
                   {values.begin(), limits},
                   {limits, values.end()}});
  is_mean = forecaster.aims_at_mean();
}

void PlotData::add_held_out(const Series& series, const HeldOutForecasts& forecasts) {
  const Index from = series.steps_until(forecasts.first) - 1;
  if (!forecasts.values.empty() && from >= first && series.ticks[from] == forecasts.first &&
      from + std::ssize(forecasts.values) <= series.history)
    lines.push_back({"held out", from - first, forecasts.values});
}

void PlotData::add_known(const Schema& schema, const Series& series) {
  constexpr std::size_t kMostInputs = 4;
  // Nobody plans for a series that has stopped, and a forecast does not ask them to.
  if (const auto lack = first_unknown(schema, series); lack && !has_stopped)
    unplanned = std::ranges::lower_bound(ticks, series.ticks[lack->first]) - ticks.begin();
  Index next = 0;
  for (const Feature& feature : schema.features) {
    const Index input = std::exchange(next, next + feature.inputs());
    const bool is_number =
        feature.kind == FeatureKind::number && feature.transform == Transform::none;
    const bool is_switch = feature.levels.size() == 2;
    if (feature.timing != Timing::known || !(is_number || is_switch)) continue;
    const std::vector<double> shown =
        at_shown_steps(series.inputs[is_switch ? next - 1 : input], series, first);
    std::vector<double> given = shown;
    std::erase_if(given, [](double value) { return std::isnan(value); });
    if (std::ranges::adjacent_find(given, std::not_equal_to()) == given.end()) continue;
    inputs.push_back(
        {is_switch ? fmt::format("{} is {}", feature.name, feature.levels.back()) : feature.name,
         shown});
    if (inputs.size() == kMostInputs) return;
  }
}

std::vector<std::string_view> PlotData::time_texts() const {
  std::vector<std::string_view> texts;
  for (std::string_view rest = times; !rest.empty(); rest.remove_prefix(texts.back().size() + 1))
    texts.push_back(rest.substr(0, rest.find('\n')));
  return texts;
}

const PlotData::Line* PlotData::ahead() const {
  return !lines.empty() && lines.back().from >= std::ssize(actual) ? &lines.back() : nullptr;
}

}  // namespace shoal
