
#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/level_scores.h"
#include "api/report/page.h"
#include "api/report/page_parts.h"
#include "api/report/series_report.h"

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
    overall.push_back(scores.totals(t));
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
                          ? "error / baseline's"
                          : fmt::format("{} / {}'s", overall[0].any_by_squares() ? "error" : "MAE",
                                        name_of(overall[0].baseline()))},
      {"columns", Json::array({id_heading(schema), "status", "MAE",
                               several ? "baseline" : name_of(overall[0].baseline()), "MASE"})}};
  if (Json levels = levels_table(schema, scores); !levels.is_null())
    content["tables"].push_back(std::move(levels));

  const auto has_failed = [](const TargetResult& result) {
    return result.status == Status::diverged ||
           (result.falls_back && result.status != Status::constant);
  };
  const auto ratio_of = [&](const TargetResult& result) {
    return result.counts ? Metrics(result.score).ratio(overall[result.target].baseline())
                         : std::nan("");
  };
  std::vector<double> ratios;
  ratios.reserve(scores.targets.size());
  for (const TargetResult& result : scores.targets)
    ratios.push_back(has_failed(result) ? HUGE_VAL : ratio_of(result));
  const std::vector<bool> chosen = choose_plotted(ratios, content["warnings"]);
  Json nets = Json::array();
  for (const TargetResult& result : scores.targets) {
    const Metrics own(result.score);
    const auto model = own.metrics(kModel);
    const std::string& target = schema.targets[result.target].name;
    const std::string name = schema.by.empty() ? target
                             : several         ? fmt::format("{}: {}", result.id, target)
                                               : result.id;
    const bool plots = chosen[nets.size()];
    Json& net = nets.emplace_back(
        Json{{"cells", Json::array({name, kStatuses[result.status], model[0],
                                    own.metrics(overall[result.target].baseline())[0], model[5]})},
             {"ratio", ratio_of(result)},
             {"failed", has_failed(result)},
             {"curves", plots ? curves_json(result.curves, "net") : Json::array()}});
    if (has_failed(result) && result.falls_back)
      net["note"] = "It has no net of its own; a fallback stands in.";
    if (!result.counts)
      net["note"] = "Too short to hold steps out; its scores are on its training steps.";
    if (plots && !result.plot.actual.empty())
      net["plot"] = plot_json(result.plot, scores.band_name());
  }
  content["nets"] = std::move(nets);
  return content;
}

void add_first_fact(Json& content, std::string_view label, const std::string& value) {
  content["facts"].insert(content["facts"].begin(), Json::array({label, value}));
}

}  // namespace

std::string series_page(const TrainedModel& model, std::span<const GroupModel> series,
                        const Plots& plots, std::span<const std::string> warnings) {
  SeriesEvaluation scores = training_scores(model, series, true);
  for (TargetResult& own : scores.targets) {
    const auto found = plots.find(own.id);
    if (found != plots.end() && !found->second.empty()) own.plot = found->second[own.target];
  }
  Json content = series_content(model.schema, scores, model.pooling,
                                scores_heading(model.schema, scores), warnings);
  content["title"] = "Forecast of " + subject_of(model.schema);
  if (plots.empty())
    content["facts"].push_back(
        Json::array({"Plots", "none, since a model holds no rows; give shoal report the data"}));
  add_first_fact(content, "Steps", calendars_text(series));
  add_first_fact(content, "Nets", std::to_string(count_nets(model, series)));
  add_first_fact(content, "Series", std::to_string(series.size()));
  std::vector<Curve> shared;
  for (const Ensemble& ensemble : model.shared) {
    for (const MemberPtr& member : ensemble.members) shared.push_back(member->runs.front().curve);
  }
  for (const MemberPtr& member :
       model.mixes() ? std::span(model.mixing->nets.members) : std::span<const MemberPtr>()) {
    if (member->runs.front().epochs > 1) shared.push_back(member->runs.front().curve);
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
  add_first_fact(content, "Series", std::to_string(record.evaluation.totals(0).series()));
  return render_page(content);
}

}  // namespace shoal
