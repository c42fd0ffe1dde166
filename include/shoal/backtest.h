#pragma once

#include "shoal/train.h"

namespace shoal {

struct Backtest {
  /// The `by` and `time` columns, `cutoff`, the true values, `prediction`, then any quantiles.
  Table forecasts;
  Report report;
};

/// Trains as train() would have at several earlier times, and scores each model's forecast of the
/// steps that followed. The options `target` and `time` are needed.
///
/// With the option `output` it writes the forecasts there. It throws if it is interrupted.
SHOAL_API Backtest backtest(const Data& data, const Options& options, const Monitor& monitor = {});

}  // namespace shoal
