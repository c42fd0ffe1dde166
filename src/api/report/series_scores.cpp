#include "api/report/series_scores.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/level_scores.h"
#include "api/report/text_table.h"

namespace shoal {
namespace {

/// What Metrics::ratio() compares.
std::string_view measure_of(const Metrics& totals) {
  if (totals.series() == 1) return totals.any_by_squares() ? "RMSE" : "MAE";
  return totals.any_by_squares() ? "RMSSE" : "MASE";
}

}  // namespace

Json metrics_json(const Metrics& totals, ForecastSource rival) {
  Json json = Json::object();
  const auto values = totals.metrics(rival);
  for (std::size_t i = 0; i < values.size(); ++i)
    json[std::string(Metrics::kMetrics[i])] = values[i];
  return json;
}

void TargetResult::add_later(TargetResult later) {
  later.score += score;
  later.bottom_up += bottom_up;
  later.status = std::max(later.status, status);
  later.falls_back |= falls_back;
  later.plot.lines.insert(later.plot.lines.begin(), plot.lines.begin(), plot.lines.end());
  *this = std::move(later);
}

TargetResult result_of(const GroupModel& group, Index target, bool with_curves) {
  const SeriesTarget& own = group.series->targets[target];
  TargetResult result{.id = group.id,
                      .target = target,
                      .status = own.status,
                      .falls_back = own.falls_back,
                      .score = own.score};
  if (!with_curves) return result;
  for (const MemberPtr& member : group.ensembles[target].members) {
    for (const Outcome& run : member->runs) result.curves.push_back(run.curve);
  }
  return result;
}

Metrics SeriesEvaluation::totals(Index target) const {
  Metrics totals;
  for (const TargetResult& result : targets) {
    if (result.target == target && result.counts && result.summed_columns == 0)
      totals.add(result.score);
  }
  return totals;
}

std::string SeriesEvaluation::band_name() const {
  return fmt::format("{:.4g}%", 100 * (band[1].share - band[0].share));
}

std::string SeriesEvaluation::extent(const Schema& schema) const {
  const Metrics first = totals(0);
  return count_of(first.points(), "forecast step") +
         (schema.by.empty() ? "" : fmt::format(" of {} series", first.series()));
}

std::string_view name_of(ForecastSource rival) {
  return std::array{"model", "naive", "seasonal naive", "mean", "median"}[rival];
}

Json scores_table(const Schema& schema, const SeriesEvaluation& evaluation) {
  constexpr std::array kLabels{"MAE", "RMSE", "WAPE %", "bias", "sMAPE %", "MASE"};
  Json rows = Json::array();
  for (Index t = 0; t < std::ssize(schema.targets); ++t) {
    const Metrics totals = evaluation.totals(t);
    const auto add_row = [&](std::string_view target, std::string_view label,
                             const auto& value_of) {
      Json& row = rows.emplace_back(Json::array({target, label}));
      for (int source = 0; source < kForecastSources; ++source)
        row.push_back(value_of(static_cast<ForecastSource>(source)));
    };
    for (std::size_t m = 0; m < kLabels.size(); ++m)
      add_row(m == 0 ? schema.targets[t].name : "", kLabels[m],
              [&](ForecastSource source) { return totals.metrics(source)[m]; });
    if (measure_of(totals) == "RMSSE")
      add_row("", "RMSSE", [&](ForecastSource source) { return totals.loss(source); });
    if (!std::isnan(totals.coverage())) {
      add_row("", fmt::format("% in the {} interval", evaluation.band_name()),
              [&](ForecastSource source) {
                return source == kModel ? Json(100 * totals.coverage()) : Json("");
              });
    }
  }
  Json head = Json::array({"target", "metric"});
  for (int source = 0; source < kForecastSources; ++source)
    head.push_back(name_of(static_cast<ForecastSource>(source)));
  return {{"head", std::move(head)}, {"rows", std::move(rows)}};
}

std::string verdict(const Schema& schema, const SeriesEvaluation& evaluation, Index target) {
  const Metrics all = evaluation.totals(target);
  const std::string subject =
      schema.targets.size() > 1
          ? fmt::format("For {}, the model", quote(schema.targets[target].name))
          : "The model";
  if (all.points() == 0) return subject + " has too few steps to be scored.";
  const ForecastSource rival = all.baseline();
  const double ratio = all.ratio(rival);
  const std::string_view measure = measure_of(all);
  const std::string gap =
      ratio > 3 ? fmt::format("its {} is {:.3g} times as high", measure, ratio)
                : fmt::format("its {} is {:.1f}% {}", measure, 100 * std::abs(1 - ratio),
                              ratio < 1 ? "lower" : "higher");
  if (evaluation.in_sample)
    return fmt::format(
        "{} trained on these steps, so they cannot show whether it is better than the {} forecast.",
        subject, name_of(rival));
  const auto claim = all.beats_baseline() ? "beats"
                     : ratio < 0.97       ? "may be better than"
                     : ratio < 1          ? "is about as good as"
                                          : "is no better than";
  std::string text = fmt::format("{} {} the {} forecast: {}{}.", subject, claim, name_of(rival),
                                 ratio == 1 ? "their errors are equal" : gap,
                                 ratio < 0.97 && !all.beats_baseline()
                                     ? ", but over too short a time to rule out chance"
                                     : "");
  if (all.series() == 1) return text;
  const auto is_worse = [&](const TargetResult& result) {
    return result.target == target && result.counts && result.summed_columns == 0 &&
           Metrics(result.score).ratio(rival) >= 1;
  };
  const Index worse = std::ranges::count_if(evaluation.targets, is_worse);
  return worse == 0
             ? text
             : text + fmt::format(" It does no better in {} of {} series.", worse, all.series());
}

std::string series_scores_text(const Schema& schema, const SeriesEvaluation& evaluation) {
  std::string text = table_text("lllr", scores_table(schema, evaluation));
  for (Index t = 0; t < std::ssize(schema.targets); ++t)
    text += verdict(schema, evaluation, t) + '\n';
  return text + levels_text(schema, evaluation);
}

std::string results_text(const Schema& schema, const SeriesEvaluation& evaluation) {
  TextTable table("lllr");
  table.add({id_heading(schema), "target", "status", "scored", "MAE", "naive", "seasonal naive",
             "RMSE", "MASE"});
  for (const TargetResult& result : evaluation.targets) {
    const Metrics own(result.score);
    const auto model = own.metrics(kModel);
    table.add({result.id, schema.targets[result.target].name,
               fmt::format("{}{}", kStatuses[result.status], result.falls_back ? ", fallback" : ""),
               std::to_string(own.points()), format_score(model[0]),
               format_score(own.metrics(kNaive)[0]), format_score(own.metrics(kSeasonalNaive)[0]),
               format_score(model[1]), format_score(model[5])});
  }
  return table.str();
}

Json target_metrics_json(const Target& target, const Metrics& totals) {
  Json json{{"target", target.name}};
  json.update(metrics_json(totals, kModel));
  json["coverage"] = totals.coverage();
  json["naive"] = metrics_json(totals, kNaive);
  json["seasonal_naive"] = metrics_json(totals, kSeasonalNaive);
  json["mean"] = metrics_json(totals, kMean);
  json["median"] = metrics_json(totals, kMedian);
  json["baseline"] = metrics_json(totals, totals.baseline());
  json["ratio"] = totals.ratio(totals.baseline());
  json["beats_baseline"] = totals.beats_baseline();
  return json;
}

void add_series_scores_json(const Schema& schema, const SeriesEvaluation& evaluation,
                            Json& object) {
  const auto scores_json = [&](Index target, const Metrics& totals) {
    Json json = target_metrics_json(schema.targets[target], totals);
    if (evaluation.in_sample) json["beats_baseline"] = false;
    return json;
  };
  object["rows"] = evaluation.totals(0).points();
  object["interval"] = {evaluation.band[0].share, evaluation.band[1].share};
  for (Index t = 0; t < std::ssize(schema.targets); ++t)
    object["scores"].push_back(scores_json(t, evaluation.totals(t)));
  add_levels_json(schema, evaluation, object);
  Json ids = Json::array();
  Status worst = Status::completed;
  for (const TargetResult& result : evaluation.targets) {
    if (ids.empty() || ids.back()["id"] != result.id) {
      ids.push_back(
          {{"id", result.id}, {"status", ""}, {"fallback", false}, {"rows", result.score.points}});
      worst = Status::completed;
    }
    Json& one = ids.back();
    one["status"] = kStatuses[worst = std::max(worst, result.status)];
    if (result.falls_back) one["fallback"] = true;
    one["scores"].push_back(scores_json(result.target, Metrics(result.score)));
  }
  object["ids"] = std::move(ids);
}

std::string evaluation_text(const Schema& schema, const SeriesEvaluation& evaluation) {
  return fmt::format("{}Scores on {}, up to {} ahead\n{}",
                     schema.by.empty() ? "" : results_text(schema, evaluation) + '\n',
                     evaluation.extent(schema), count_of(schema.horizon, "step"),
                     series_scores_text(schema, evaluation));
}

Json evaluation_json(const Schema& schema, const SeriesEvaluation& evaluation) {
  Json json{{"task", kTasks[schema.task]},
            {"horizon", schema.horizon},
            {"rows_without_net", evaluation.rows_without_net}};
  add_series_scores_json(schema, evaluation, json);
  return json;
}

}  // namespace shoal
