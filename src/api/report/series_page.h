#pragma once

#include <span>
#include <string>

#include "api/report/backtest_report.h"
#include "api/report/model_report.h"

namespace shoal {

/// The HTML report on these series of a forecaster.
std::string series_page(const TrainedModel& model, std::span<const GroupModel> series,
                        const Plots& plots, std::span<const std::string> warnings);

std::string backtest_page(const BacktestRecord& record, std::span<const std::string> warnings);

}  // namespace shoal
