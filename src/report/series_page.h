#pragma once

#include <span>
#include <string>

#include "model/fleet.h"
#include "report/backtest_report.h"

namespace shoal {

/// The HTML report on these series of a forecaster.
std::string forecaster_page(const Fleet& fleet, std::span<const SeriesEntry> series,
                            std::span<const std::string> warnings);

std::string backtest_page(const BacktestRecord& record, std::span<const std::string> warnings);

}  // namespace shoal
