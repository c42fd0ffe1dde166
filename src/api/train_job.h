#pragma once

#include <atomic>

#include "base/meter.h"
#include "shoal/backtest.h"
#include "shoal/train.h"

namespace shoal {

/// What a running job shares with the thread that watches it.
struct JobMeters {
  Meter reading;
  Meter training;
  std::atomic<Index> nets{0};  ///< 0 until training begins.
};

/// The whole of train(), on the calling thread: read, choose the schema, train, check, save.
/// `start`, unless it is null, is the model that the option `init` stands for.
Training run_training(const Data& data, const Options& options, const Model* start,
                      JobMeters& meters);

/// The whole of backtest(), on the calling thread.
Backtest run_backtest(const Data& data, const Options& options, JobMeters& meters);

}  // namespace shoal
