#pragma once

#include <string>
#include <vector>

#include "api/report/series_scores.h"
#include "api/report/training_report.h"

namespace shoal {

struct FoldRecord {
  std::vector<Metrics> totals;  ///< For each target.
  /// The earliest and the latest of its series' cutoffs.
  std::array<Tick, 2> ticks{kEndOfTime, -kEndOfTime};
  std::array<std::string, 2> cutoffs{};

  void add_cutoff(Tick tick, const Times& times);
};

struct BacktestRecord {
  Schema schema;
  Pooling pooling = Pooling::none;
  TrainingRecord job{};
  std::vector<FoldRecord> folds;
  SeriesEvaluation evaluation;
};

/// "Scores on 432 forecast steps of 3 series, from 3 folds".
std::string scores_heading(const BacktestRecord& record);
/// A heading, and a row for each fold and target.
Json folds_table(const BacktestRecord& record);

std::string backtest_text(const BacktestRecord& record);
Json backtest_json(const BacktestRecord& record);

}  // namespace shoal
