#pragma once

#include <span>
#include <string>

#include "api/report/backtest_report.h"
#include "api/report/model_report.h"
#include "api/report/series_scores.h"

namespace shoal {

// Each describes `series`, which are all of the forecaster's or just some.

/// Their scores from training. Those taken on training steps count only if all were.
SeriesEvaluation training_scores(const TrainedModel& model, std::span<const GroupModel> series,
                                 bool with_curves = false);
/// What those scores were taken on.
std::string scores_heading(const Schema& schema, const SeriesEvaluation& scores);
/// "monthly", or the two most common calendars with their counts.
std::string calendars_text(std::span<const GroupModel> series);

/// The nets that it holds.
Index count_nets(const TrainedModel& model, std::span<const GroupModel> series);

/// The HTML report on these series of a forecaster.
std::string series_page(const TrainedModel& model, std::span<const GroupModel> series,
                        const Plots& plots, std::span<const std::string> warnings);

std::string backtest_page(const BacktestRecord& record, std::span<const std::string> warnings);

}  // namespace shoal
