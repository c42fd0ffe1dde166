#pragma once

#include <span>
#include <string>
#include <vector>

#include "api/report/score_report.h"
#include "api/report/series_scores.h"
#include "api/report/training_report.h"

namespace shoal {

/// The scores of one fold, or of all those that one training served.
struct FoldRecord {
  std::vector<Metrics> totals;  ///< Of forecasts, for each target.
  Score labels{};               ///< Of other answers.
  Index training = 0;           ///< That a fold used.
  /// The earliest and the latest of its cutoffs.
  std::array<Tick, 2> ticks{kEndOfTime, -kEndOfTime};
  std::array<std::string, 2> cutoffs{};
};

struct BacktestRecord {
  Schema schema;
  Pooling pooling = Pooling::none;
  TrainingRecord job{};
  bool refits = false;  ///< Whether a training may serve several folds.
  std::vector<FoldRecord> folds;
  std::vector<FoldRecord> trainings;
  // It has one of these two.
  SeriesEvaluation evaluation;
  Evaluation labels;

  /// Notes the cutoff of one series.
  void add_cutoff(Index training, Index fold, Tick tick, const Times& times);
};

/// "Scores on 432 forecast steps of 3 series, from 3 folds".
std::string scores_heading(const BacktestRecord& record);
/// A heading, and a row for each training and target.
Json folds_table(const BacktestRecord& record);

std::string backtest_text(const BacktestRecord& record);
Json backtest_json(const BacktestRecord& record);
/// The HTML report on a backtest that does not forecast numbers.
std::string label_backtest_page(const BacktestRecord& record,
                                std::span<const std::string> warnings);

}  // namespace shoal
