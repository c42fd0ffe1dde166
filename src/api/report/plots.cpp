#include "api/report/plots.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

#include "api/report/page_parts.h"

namespace shoal {

Outlook::Outlook(const PlotData& plot, Index season) {
  const PlotData::Line* line = plot.ahead();
  if (line == nullptr) return;
  steps = std::ssize(line->values);
  sum = std::accumulate(line->values.begin(), line->values.end(), 0.0);
  lag = ceil_div(line->from + steps - std::ssize(plot.actual), season) * season;
  if (line->from < lag) return;
  before = 0;
  double guessed = 0;
  for (Index place = line->from - lag; place < line->from - lag + steps; ++place) {
    if (std::isnan(plot.value(place))) continue;
    before += plot.value(place);
    guessed +=
        std::abs(plot.value(place) - (std::isnan(plot.actual[place]) ? 0 : plot.actual[place]));
  }
  if (guessed > 0.1 * std::abs(before)) before = NAN;
}

Json PlotWriter::plot_json(const PlotData& plot, Index target) {
  // Most plots have the same times, so each lists only runs of them: a place, and a count.
  std::vector<std::array<Index, 2>> runs;
  const std::vector<std::string_view> texts = plot.time_texts();
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const auto [entry, is_new] = places_.try_emplace(plot.ticks[i], ticks_.size());
    if (is_new) {
      ticks_.push_back(plot.ticks[i]);
      texts_.emplace_back(texts[i]);
    }
    if (runs.empty() || runs.back()[0] + runs.back()[1] != entry->second)
      runs.push_back({entry->second, 0});
    ++runs.back()[1];
  }
  const Index season = schema_.targets[target].season;
  Json json{{"actual", plotted(plot.actual)},
            {"times", runs},
            {"season", season},
            {"forecasts", Json::array()},
            {"band", band_ + " interval"}};
  for (const PlotData::Line& line : plot.lines) {
    Json& one = json["forecasts"].emplace_back(
        Json{{"name", line.name}, {"from", line.from}, {"values", plotted(line.values)}});
    if (line.band.empty()) continue;
    one["low"] = plotted(std::span(line.band).first(line.band.size() / 2));
    one["high"] = plotted(std::span(line.band).last(line.band.size() / 2));
  }
  for (const PlotData::Input& input : plot.inputs)
    json["inputs"].push_back({{"name", input.name}, {"values", plotted(input.values)}});
  if (plot.has_stopped && plot.ahead() != nullptr) json["has_stopped"] = true;
  if (plot.unplanned) json["unplanned"] = *plot.unplanned;
  return json;
}

Json PlotWriter::times_json() const {
  const Clock& clock = *schema_.clock;
  const double unit = clock.dated() ? 1000 : std::pow(10.0, clock.decimals);
  Json numbers = Json::array();
  for (const Tick tick : ticks_) numbers.push_back(static_cast<double>(tick) / unit);
  return {{"texts", texts_}, {"numbers", std::move(numbers)}, {"dated", clock.dated()}};
}

}  // namespace shoal
