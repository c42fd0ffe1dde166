// The pages on a forecaster and on a backtest.

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "api/report/level_scores.h"
#include "api/report/page.h"
#include "api/report/page_parts.h"
#include "api/report/series_content.h"
#include "api/report/series_report.h"

namespace shoal {
namespace {

/// The scores of `series` with their plots, and the plots of ids that the model has not seen.
SeriesEvaluation plotted_scores(const TrainedModel& model, std::span<const GroupModel> series,
                                const Plots& plots) {
  SeriesEvaluation scores = training_scores(model, series, true);
  for (TargetResult& own : scores.targets) {
    const auto found = plots.series.find(own.id);
    if (found != plots.series.end() && !found->second.empty()) own.plot = found->second[own.target];
  }
  for (const auto& [id, own] : plots.series) {
    for (Index t = 0; t < std::ssize(own) && model.find(id) == nullptr; ++t)
      scores.targets.push_back(
          {.id = id, .target = t, .status = Status::not_started, .counts = false, .plot = own[t]});
  }
  return scores;
}

/// For each target, whether most series have had a negative value.
std::vector<bool> mostly_negative(const Schema& schema, std::span<const GroupModel> series) {
  std::vector<bool> all;
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    const auto was = [&](const GroupModel& group) { return group.series->targets[t].was_negative; };
    all.push_back(2 * std::ranges::count_if(series, was) > std::ssize(series));
  }
  return all;
}

/// That of the plots, in words. Empty unless they share one.
std::string plotted_calendar(const BacktestRecord& record) {
  const Clock& clock = *record.schema.clock;
  std::set<std::string> names;
  for (const TargetResult& result : record.evaluation.targets) {
    if (const auto calendar = Calendar::of(result.plot.ticks, clock.dated()))
      names.insert(calendar->describe(clock.decimals));
  }
  return names.size() == 1 ? *names.begin() : "";
}

std::vector<Curve> shared_curves(const TrainedModel& model) {
  std::vector<Curve> shared;
  for (const Ensemble& ensemble : model.shared) {
    for (const MemberPtr& member : ensemble.members) shared.push_back(member->runs.front().curve);
  }
  for (const MemberPtr& member :
       model.mixes() ? std::span(model.mixing->nets.members) : std::span<const MemberPtr>()) {
    if (member->runs.front().epochs > 1) shared.push_back(member->runs.front().curve);
  }
  return shared;
}

void add_levels(const Schema& schema, const SeriesEvaluation& scores, Json& content) {
  if (Json levels = levels_table(schema, scores); !levels.is_null())
    content["tables"].push_back(std::move(levels));
}

}  // namespace

std::string series_page(const TrainedModel& model, std::span<const GroupModel> series,
                        const Plots& plots, std::span<const std::string> warnings) {
  const auto heading = [&](const SeriesEvaluation& shown) {
    return scores_heading(model.schema, shown);
  };
  const SeriesEvaluation scores = plotted_scores(model, series, plots);
  Json content = series_content({model.schema, calendars_text(series),
                                 mostly_negative(model.schema, series), heading, warnings},
                                scores);
  add_levels(model.schema, scores, content);
  content["title"] = "Forecast of " + subject_of(model.schema);
  if (plots.series.empty())
    content["notice"] =
        "There are no plots of the series, since a model holds no rows; give shoal report the "
        "data.";
  content["method"] = Json::array({Json::array({"Nets", count_nets(model, series)}),
                                   Json::array({"Pooling", kPoolings[model.pooling]})});
  content["curves"] = curves_json(shared_curves(model), "shared net");
  content["influences"] = influences_json(plots.influences);
  return render_page(content);
}

std::string backtest_page(const BacktestRecord& record, std::span<const std::string> warnings) {
  const auto heading = [&](const SeriesEvaluation& /*scores*/) { return scores_heading(record); };
  Json content =
      series_content({record.schema, plotted_calendar(record),
                      std::vector<bool>(record.schema.targets.size()), heading, warnings},
                     record.evaluation);
  add_levels(record.schema, record.evaluation, content);
  content["title"] = "Backtest of " + subject_of(record.schema);
  content["facts"].push_back(Json::array({"Folds", record.folds.size()}));
  content["tables"].emplace_back(folds_table(record))["title"] = "Folds";
  content["method"] = Json::array({Json::array({"Pooling", kPoolings[record.pooling]})});
  return render_page(content);
}

}  // namespace shoal
