#include "api/report/series_page.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/forecaster_report.h"
#include "api/report/page.h"
#include "api/report/page_parts.h"

namespace shoal {
namespace {

Json plot_json(const PlotData& plot, const std::string& band) {
  Json json{{"actual", plotted(plot.actual)},
            {"labels", Json::array()},
            {"forecasts", Json::array()},
            {"band", band + " interval"}};
  for (const PlotData::Label& label : plot.labels)
    json["labels"].push_back(Json::array({label.at, label.text}));
  for (const PlotData::Line& line : plot.lines) {
    Json& one = json["forecasts"].emplace_back(
        Json{{"name", line.name}, {"from", line.from}, {"values", plotted(line.values)}});
    if (line.band.empty()) continue;
    one["low"] = plotted(std::span(line.band).first(line.band.size() / 2));
    one["high"] = plotted(std::span(line.band).last(line.band.size() / 2));
  }
  return json;
}

Json series_content(const Schema& schema, const SeriesEvaluation& scores, Pooling pooling,
                    const std::string& heading, std::span<const std::string> warnings) {
  const bool several = schema.targets.size() > 1;
  std::vector<std::string> verdicts;
  std::vector<Metrics> overall;
  std::vector<std::string> seasons;
  for (Index t = 0; t < std::ssize(schema.targets); ++t) {
    verdicts.push_back(verdict(schema, scores, t));
    overall.push_back(scores.standings(t));
    seasons.push_back(schema.targets[t].season > 1 ? count_of(schema.targets[t].season, "step")
                                                   : "none");
  }
  const Json good =
      scores.in_sample ? Json() : Json(std::ranges::all_of(overall, &Metrics::beats_baseline));
  Json table = scores_table(schema, scores);
  table["title"] = heading;
  Json content{
      {"verdict", {{"text", fmt::format("{}", fmt::join(verdicts, " "))}, {"good", good}}},
      {"facts", Json::array({Json::array({"Horizon", count_of(schema.horizon, "step")}),
                             Json::array({"Season", fmt::format("{}", fmt::join(seasons, ", "))}),
                             Json::array({"Pooling", kPoolings[pooling]})})},
      {"warnings", std::vector(warnings.begin(), warnings.end())},
      {"tables", Json::array({std::move(table)})},
      {"confusions", Json::array()},
      {"ratio_label", several
                          ? "error / naive's"
                          : fmt::format("{} / {}'s", overall[0].any_by_squares() ? "error" : "MAE",
                                        name_of(overall[0].baseline()))},
      {"columns", Json::array({id_heading(schema), "status", "MAE",
                               several ? "naive" : name_of(overall[0].baseline()), "MASE"})}};

  const auto has_failed = [](const TrackResult& track) {
    return track.status == Status::diverged ||
           (track.falls_back && track.status != Status::constant);
  };
  const auto ratio_of = [&](const TrackResult& track) {
    return track.counts ? Metrics(track.score).ratio(overall[track.target].baseline())
                        : std::nan("");
  };
  std::vector<double> ratios;
  ratios.reserve(scores.tracks.size());
  for (const TrackResult& track : scores.tracks)
    ratios.push_back(has_failed(track) ? HUGE_VAL : ratio_of(track));
  const std::vector<bool> chosen = choose_plotted(ratios, content["warnings"]);
  Json nets = Json::array();
  for (const TrackResult& track : scores.tracks) {
    const Metrics own(track.score);
    const auto model = own.metrics(kModel);
    const std::string& target = schema.targets[track.target].name;
    const std::string name = schema.by.empty() ? target
                             : several         ? fmt::format("{}: {}", track.id, target)
                                               : track.id;
    const bool plots = chosen[nets.size()];
    Json& net = nets.emplace_back(
        Json{{"cells", Json::array({name, kStatuses[track.status], model[0],
                                    own.metrics(overall[track.target].baseline())[0], model[5]})},
             {"ratio", ratio_of(track)},
             {"failed", has_failed(track)},
             {"curves", plots ? curves_json(track.curves, "net") : Json::array()}});
    if (track.falls_back) net["note"] = "It has no net; the naive forecast stands in.";
    if (!track.counts)
      net["note"] = "Too short to hold steps out; its scores are on its training steps.";
    if (plots && !track.plot.actual.empty())
      net["plot"] = plot_json(track.plot, scores.band_name());
  }
  content["nets"] = std::move(nets);
  return content;
}

void add_first_fact(Json& content, std::string_view label, const std::string& value) {
  content["facts"].insert(content["facts"].begin(), Json::array({label, value}));
}

}  // namespace

std::string forecaster_page(const TrainedModel& model, std::span<const SeriesEntry> series,
                            std::span<const std::string> warnings) {
  const SeriesEvaluation scores = training_scores(series, true);
  Json content = series_content(model.schema, scores, model.forecaster.pooling,
                                scores_heading(model.schema, scores), warnings);
  content["title"] = "Forecast of " + subject_of(model.schema);
  add_first_fact(content, "Steps", calendars_text(series));
  add_first_fact(content, "Nets", std::to_string(count_nets(model, series)));
  add_first_fact(content, "Series", std::to_string(series.size()));
  std::vector<Curve> shared;
  for (const Ensemble& team : model.forecaster.shared) {
    for (const SeriesNet& net : team.nets) shared.push_back(net.members.front().curve);
  }
  content["curves"] = curves_json(shared, "shared net");
  return render_page(content);
}

std::string backtest_page(const BacktestRecord& record, std::span<const std::string> warnings) {
  Json content = series_content(record.schema, record.evaluation, record.pooling,
                                scores_heading(record), warnings);
  content["title"] = "Backtest of " + subject_of(record.schema);
  content["tables"].emplace_back(folds_table(record))["title"] = "Folds";
  add_first_fact(content, "Folds", std::to_string(record.folds.size()));
  add_first_fact(content, "Series", std::to_string(record.evaluation.standings(0).series()));
  return render_page(content);
}

}  // namespace shoal
