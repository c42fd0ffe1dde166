#pragma once

#include "api/train_job.h"
#include "shoal/backtest.h"

namespace shoal {

/// The whole of backtest(), on the calling thread.
Backtest run_backtest(const Data& data, const Options& options, JobMeters& meters);

}  // namespace shoal
