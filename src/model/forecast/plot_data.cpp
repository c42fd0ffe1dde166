#include "model/forecast/plot_data.h"

#include <algorithm>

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
  for (Index step = plot.first; step < series.history; ++step)
    plot.actual.push_back(past.truth(step));
  const Origins labelled = Origins::spread(plot.first, series.history, 5);
  for (Index i = 0; i < labelled.count; ++i)
    plot.labels.push_back({labelled[i] - plot.first, times.text(series.ticks[labelled[i]])});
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
}

void PlotData::add_held_out(const Series& series, const HeldOutForecasts& forecasts) {
  const Index from = series.steps_until(forecasts.first) - 1;
  if (!forecasts.values.empty() && from >= first && series.ticks[from] == forecasts.first &&
      from + std::ssize(forecasts.values) <= series.history)
    lines.push_back({"held out", from - first, forecasts.values});
}

}  // namespace shoal
