#include "api/report/backtest_report.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/page.h"
#include "api/report/page_parts.h"
#include "api/report/score_page.h"
#include "api/report/series_report.h"
#include "api/report/text_table.h"

namespace shoal {
namespace {

/// "3 folds", or "60 folds and 3 trainings".
std::string folds_text(const BacktestRecord& record) {
  return count_of(std::ssize(record.folds), "fold") +
         (record.refits ? " and " + count_of(std::ssize(record.trainings), "training") : "");
}

/// A number, or the first and the last.
std::string folds_of_training(const BacktestRecord& record, Index training) {
  const auto folds_before = [&](Index later) {
    return std::ranges::lower_bound(record.folds, later, {}, &FoldRecord::training) -
           record.folds.begin();
  };
  const Index first = folds_before(training) + 1;
  const Index last = folds_before(training + 1);
  return last > first ? fmt::format("{}-{}", first, last) : std::to_string(first);
}

Json fold_json(const Schema& schema, const FoldRecord& fold) {
  Json json{{"first_cutoff", fold.cutoffs[0]}, {"last_cutoff", fold.cutoffs[1]}};
  if (!schema.forecasts()) {
    add_score_json(schema, fold.labels, json);
    return json;
  }
  json["rows"] = fold.totals.front().points();
  for (std::size_t t = 0; t < fold.totals.size(); ++t)
    json["scores"].push_back(target_metrics_json(schema.targets[t], fold.totals[t]));
  return json;
}

}  // namespace

void BacktestRecord::add_cutoff(Index training, Index fold, Tick tick, const Times& times) {
  for (FoldRecord* own : {&trainings[training], &folds[fold]}) {
    if (tick < own->ticks[0]) own->cutoffs[0] = times.text(own->ticks[0] = tick);
    if (tick > own->ticks[1]) own->cutoffs[1] = times.text(own->ticks[1] = tick);
  }
}

std::string scores_heading(const BacktestRecord& record) {
  const Schema& schema = record.schema;
  std::string text = fmt::format("Scores on {}, from {}",
                                 schema.forecasts() ? record.evaluation.extent(schema)
                                                    : count_of(record.labels.overall.rows, "row"),
                                 folds_text(record));
  if (schema.forecasts() || schema.by.empty()) return text;
  const auto wins = [&](const IdScore& one) { return one.score.beats_baseline(schema); };
  return fmt::format("{}; {} of {} beat their baseline", text,
                     std::ranges::count_if(record.labels.ids, wins),
                     count_of(std::ssize(record.labels.ids), "id"));
}

Json folds_table(const BacktestRecord& record) {
  const Schema& schema = record.schema;
  Json rows = Json::array();
  for (Index i = 0; i < std::ssize(record.trainings); ++i) {
    const FoldRecord& own = record.trainings[i];
    const std::string cutoff = own.ticks[0] < own.ticks[1]
                                   ? fmt::format("{} to {}", own.cutoffs[0], own.cutoffs[1])
                                   : own.cutoffs[0];
    for (std::size_t t = 0; t < schema.targets.size(); ++t) {
      Json& row = rows.emplace_back(
          Json::array({folds_of_training(record, i), cutoff, schema.targets[t].name}));
      if (schema.forecasts()) {
        row.push_back(own.totals[t].series());
        for (const ForecastSource source : {kModel, kNaive, kSeasonalNaive})
          row.push_back(own.totals[t].metrics(source)[0]);
      } else {
        const std::vector<double> scores = headline_scores(schema, own.labels);
        row.insert(row.end(), {own.labels.rows, scores[2 * t], scores[2 * t + 1]});
      }
    }
  }
  Json head = Json::array({"fold", "cutoff", "target"});
  if (schema.forecasts()) {
    head.insert(head.end(), {"series", "MAE", name_of(kNaive), name_of(kSeasonalNaive)});
  } else {
    head.insert(head.end(), {"rows", metric_names(schema).front(), "baseline"});
  }
  return {{"head", std::move(head)}, {"rows", std::move(rows)}};
}

std::string backtest_text(const BacktestRecord& record) {
  const Schema& schema = record.schema;
  const std::string scores =
      schema.forecasts() ? fmt::format(", up to {} ahead\n{}", count_of(schema.horizon, "step"),
                                       series_scores_text(schema, record.evaluation))
                         : '\n' + score_text(schema, record.labels.overall, true) +
                               quantiles_text(schema, record.labels);
  return fmt::format(
      "{}\n{}\n{}\n{}{}\n{}", reading_text(schema, record.job), columns_text(schema),
      table_text("llllr", folds_table(record)), scores_heading(record), scores,
      ending_text(count_of(std::ssize(record.trainings), record.refits ? "model" : "fold"),
                  record.job));
}

Json backtest_json(const BacktestRecord& record) {
  const Schema& schema = record.schema;
  Json json = job_json(record.job);
  json.update(Json{{"task", kTasks[schema.task]}, {"horizon", schema.horizon}});
  if (schema.forecasts()) json["pooling"] = kPoolings[record.pooling];
  json["schema"] = schema_to_json(schema);
  for (const FoldRecord& fold : record.folds)
    json["folds"].emplace_back(fold_json(schema, fold))["training"] = fold.training;
  for (const FoldRecord& training : record.trainings)
    json["trainings"].push_back(fold_json(schema, training));
  if (schema.forecasts()) {
    add_series_scores_json(schema, record.evaluation, json);
  } else {
    json.update(evaluation_json(schema, record.labels));
    if (schema.by.empty()) json["ids"].clear();
  }
  return json;
}

std::string label_backtest_page(const BacktestRecord& record,
                                std::span<const std::string> warnings) {
  const Schema& schema = record.schema;
  Json content = score_content(schema, record.labels.overall, scores_heading(record), true);
  content["title"] = "Backtest of " + subject_of(schema);
  content["facts"] =
      Json::array({Json::array({"Folds", std::to_string(record.folds.size())}),
                   Json::array({"Trainings", std::to_string(record.trainings.size())}),
                   Json::array({"Rows scored", std::to_string(record.labels.overall.rows)})});
  content["warnings"] = std::vector(warnings.begin(), warnings.end());
  content["tables"].emplace_back(folds_table(record))["title"] = "Folds";
  std::vector<std::string> columns{id_heading(schema), "rows"};
  add_score_headings(schema, columns);
  content["columns"] = columns;
  for (const IdScore& one : record.labels.ids) {
    Json cells = Json::array({one.id, one.score.rows});
    for (const double value : headline_scores(schema, one.score)) cells.push_back(value);
    content["nets"].push_back(
        Json{{"cells", std::move(cells)}, {"ratio", page_ratio(schema, one.score)}});
  }
  return render_page(content);
}

}  // namespace shoal
