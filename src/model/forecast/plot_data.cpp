#include "model/forecast/plot_data.h"

#include <algorithm>

namespace shoal {

PlotData PlotData::of(const TargetHistory& past, const Times& times, std::vector<Line> lines) {
  const Series& series = past.series();
  const Index horizon = series.steps() - series.history;
  const Index usual = std::clamp<Index>(4 * std::max(horizon, past.season()), 60,
                                        std::max<Index>(200, 2 * horizon));
  const Index shown = std::clamp(
      lines.empty() ? 0 : series.history - lines.front().from + usual / 2, usual, 3 * usual);
  PlotData plot{.first = std::max(past.start(), series.history - shown)};
  for (Index step = plot.first; step < series.history; ++step)
    plot.actual.push_back(past.truth(step));
  const Origins labelled = Origins::spread(plot.first, series.history, 5);
  for (Index i = 0; i < labelled.count; ++i)
    plot.labels.push_back({labelled[i] - plot.first, times.text(series.ticks[labelled[i]])});
  std::erase_if(lines, [&](Line& line) { return (line.from -= plot.first) < 0; });
  plot.lines = std::move(lines);
  return plot;
}

void PlotData::add_forecast(std::string name, const Forecaster& projector, const Intervals& spread,
                            std::span<const QuantileLevel> band) {
  const Index origin = projector.past().series().history;
  const std::vector<double> values = projector.forecast({origin, 1});
  lines.push_back(
      {std::move(name), origin - first, values, spread.quantiles(projector, origin, values, band)});
}

void PlotData::add_held_out(const Forecaster& projector, Index boundary) {
  const Index end = first + std::ssize(actual);
  const Index from = std::max(boundary, first + std::ssize(actual) / 3);
  if (from >= end) return;
  Line line{
      "held out", from - first,
      projector.forecast({from, ceil_div(end - from, projector.horizon()), projector.horizon()})};
  line.values.resize(end - from);
  lines.push_back(std::move(line));
}

}  // namespace shoal
