#include "api/report/level_scores.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "api/report/text_table.h"
#include "data/totals/hierarchy.h"

namespace shoal {
namespace {

struct LevelMetrics {
  std::string name;            ///< Such as "region,*".
  std::vector<Metrics> model;  ///< These two are by target.
  std::vector<Metrics> bottom_up;
};

/// From the whole down. None if there are no totals.
std::vector<LevelMetrics> level_metrics(const Schema& schema, const SeriesEvaluation& evaluation) {
  std::vector<LevelMetrics> levels;
  if (std::ranges::none_of(evaluation.targets, &TargetResult::summed_columns)) return levels;
  const Index depth = std::ssize(schema.by);
  const std::vector<Metrics> none(schema.targets.size());
  for (Index summed = depth; summed >= 0; --summed)
    levels.push_back({total_id(schema.by, summed), none, none});
  for (const TargetResult& result : evaluation.targets) {
    if (!result.counts) continue;
    LevelMetrics& level = levels[depth - result.summed_columns];
    level.model[result.target].add(result.score);
    level.bottom_up[result.target].add(result.bottom_up);
  }
  return levels;
}

}  // namespace

void mark_totals(const Schema& schema, SeriesEvaluation& evaluation) {
  const auto summed = [&](const TargetResult& result) {
    return summed_columns(result.id, schema.by.size());
  };
  if (std::ranges::all_of(evaluation.targets, summed)) return;
  for (TargetResult& result : evaluation.targets) result.summed_columns = summed(result);
}

Json levels_table(const Schema& schema, const SeriesEvaluation& evaluation) {
  constexpr std::size_t kRmse = 1;
  constexpr std::size_t kWape = 2;
  const std::vector<LevelMetrics> levels = level_metrics(schema, evaluation);
  if (levels.empty()) return {};
  const bool is_reconciled = std::ranges::any_of(
      evaluation.targets, [](const TargetResult& result) { return result.bottom_up.points > 0; });
  const bool has_coverage = !std::isnan(levels.back().model.front().coverage());
  Json head = Json::array({"target", "level", "series", "WAPE %", "RMSE"});
  if (is_reconciled) head.push_back("bottom-up RMSE");
  head.push_back("baseline RMSE");
  if (has_coverage) head.push_back("% in the interval");
  Json rows = Json::array();
  for (std::size_t t = 0; t < schema.targets.size(); ++t) {
    for (const LevelMetrics& level : levels) {
      const Metrics& own = level.model[t];
      Json& row = rows.emplace_back(
          Json::array({&level == levels.data() ? schema.targets[t].name : "", level.name,
                       own.series(), own.metrics(kModel)[kWape], own.metrics(kModel)[kRmse]}));
      if (is_reconciled) row.push_back(level.bottom_up[t].metrics(kModel)[kRmse]);
      row.push_back(own.metrics(own.baseline())[kRmse]);
      if (has_coverage) row.push_back(100 * own.coverage());
    }
  }
  return {{"title", is_reconciled ? "Scores by level" : "Scores by level, before reconciling"},
          {"head", std::move(head)},
          {"rows", std::move(rows)}};
}

std::string levels_text(const Schema& schema, const SeriesEvaluation& evaluation) {
  const Json table = levels_table(schema, evaluation);
  if (table.is_null()) return "";
  return fmt::format("\n{}\n{}", table["title"].get<std::string>(), table_text("lllr", table));
}

void add_levels_json(const Schema& schema, const SeriesEvaluation& evaluation, Json& object) {
  for (const LevelMetrics& level : level_metrics(schema, evaluation)) {
    Json& one = object["levels"].emplace_back(Json{{"level", level.name},
                                                   {"series", level.model.front().series()},
                                                   {"rows", level.model.front().points()}});
    for (std::size_t t = 0; t < schema.targets.size(); ++t) {
      Json& scores =
          one["scores"].emplace_back(target_metrics_json(schema.targets[t], level.model[t]));
      if (evaluation.in_sample) scores["beats_baseline"] = false;
      if (level.bottom_up[t].points() > 0)
        scores["bottom_up"] = metrics_json(level.bottom_up[t], kModel);
    }
  }
}

}  // namespace shoal
