#pragma once

#include "shoal/train.h"

namespace shoal {

struct Backtest {
  /// The `by` and `time` columns, `cutoff`, the true values, `prediction`, then any quantiles
  /// or probabilities of classes. With the option `refit`, `trained_until` follows `cutoff`.
  Table forecasts;
  Report report;
};

/// Trains as train() would have at several earlier times, and scores each model's forecast of the
/// steps that followed. The options `target` and `time` are needed. With `refit`, a model also
/// serves later cutoffs. With a `horizon` of 0, it labels the rows up to the next cutoff.
///
/// With the option `output` it writes the forecasts there. It throws if it is interrupted.
SHOAL_API Backtest backtest(const Data& data, const Options& options, const Monitor& monitor = {});

}  // namespace shoal
