#include "api/report/backtest_report.h"

#include <nlohmann/json.hpp>

#include "api/report/columns_report.h"
#include "api/report/series_report.h"
#include "api/report/text_table.h"

namespace shoal {

void FoldRecord::add_cutoff(Tick tick, const Times& times) {
  if (tick < ticks[0]) cutoffs[0] = times.text(ticks[0] = tick);
  if (tick > ticks[1]) cutoffs[1] = times.text(ticks[1] = tick);
}

std::string scores_heading(const BacktestRecord& record) {
  return fmt::format("Scores on {}, from {}", record.evaluation.extent(record.schema),
                     count_of(std::ssize(record.folds), "fold"));
}

Json folds_table(const BacktestRecord& record) {
  Json rows = Json::array();
  for (std::size_t i = 0; i < record.folds.size(); ++i) {
    const FoldRecord& fold = record.folds[i];
    const std::string cutoff = fold.ticks[0] < fold.ticks[1]
                                   ? fmt::format("{} to {}", fold.cutoffs[0], fold.cutoffs[1])
                                   : fold.cutoffs[0];
    for (std::size_t t = 0; t < fold.totals.size(); ++t) {
      const Metrics& own = fold.totals[t];
      rows.push_back(Json::array({std::to_string(i + 1), cutoff, record.schema.targets[t].name,
                                  own.series(), own.metrics(kModel)[0], own.metrics(kNaive)[0],
                                  own.metrics(kSeasonalNaive)[0]}));
    }
  }
  return {{"head", Json::array({"fold", "cutoff", "target", "series", "MAE", name_of(kNaive),
                                name_of(kSeasonalNaive)})},
          {"rows", std::move(rows)}};
}

std::string backtest_text(const BacktestRecord& record) {
  return fmt::format(
      "{}\n{}\n{}\n{}, up to {} ahead\n{}\n{}", reading_text(record.schema, record.job),
      columns_text(record.schema), table_text("llllr", folds_table(record)), scores_heading(record),
      count_of(record.schema.horizon, "step"), series_scores_text(record.schema, record.evaluation),

      ending_text(count_of(std::ssize(record.folds), "fold"), record.job));
}

Json backtest_json(const BacktestRecord& record) {
  Json json = job_json(record.job);
  json.update(Json{{"task", kTasks[record.schema.task]},
                   {"horizon", record.schema.horizon},
                   {"pooling", kPoolings[record.pooling]},
                   {"schema", schema_to_json(record.schema)}});
  for (const FoldRecord& fold : record.folds) {
    Json& one = json["folds"].emplace_back(Json{{"first_cutoff", fold.cutoffs[0]},
                                                {"last_cutoff", fold.cutoffs[1]},
                                                {"rows", fold.totals.front().points()}});
    for (std::size_t t = 0; t < fold.totals.size(); ++t)
      one["scores"].push_back(target_metrics_json(record.schema.targets[t], fold.totals[t]));
  }
  add_series_scores_json(record.schema, record.evaluation, json);
  return json;
}

}  // namespace shoal
