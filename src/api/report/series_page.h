#pragma once

#include <span>
#include <string>

#include "api/report/backtest_report.h"
#include "model/trained_model.h"

namespace shoal {

/// The HTML report on these series of a forecaster.
std::string forecaster_page(const TrainedModel& model, std::span<const SeriesEntry> series,
                            std::span<const std::string> warnings);

std::string backtest_page(const BacktestRecord& record, std::span<const std::string> warnings);

}  // namespace shoal
