#pragma once

#include <memory>

#include "api/options/settings.h"
#include "data/series/timeline.h"
#include "model/training/trainer.h"

namespace shoal {

/// Finds contradictions between a job's own options and `settings`, which has those of --init too.
/// That needs no data.
void check_training_options(const Settings& given, const Settings& settings);

/// Gives a new model its schema, with `clock` if that is settled already, and the rest of what it
/// needs before it is trained.
void begin_model(const Settings& settings, Columns& columns, const std::optional<Clock>& clock,
                 std::vector<std::string>& warnings, TrainedModel& model);

/// Warns of absent rows, unless --gaps says what they mean. Throws if only that could.
void check_gaps(const Settings& settings, const Dataset& rows, const Timeline& timeline,
                ThreadPool& pool, std::vector<std::string>& warnings);

/// A table in memory, read and checked for training a model on it. `train` makes one, and
/// `backtest` one for each fold.
struct TrainingData {
  /// It gives an empty `model` its schema, with `clock` if that is settled already. `reading` is
  /// the meter for any files that the table names.
  TrainingData(const Settings& given, const Settings& settings,
               const std::shared_ptr<const Frame>& frame, TrainedModel& model, ThreadPool& pool,
               Meter& reading, std::vector<std::string>& warnings,
               const std::optional<Clock>& clock = {});

  std::unique_ptr<const Dataset> rows;
  TrainOptions options;
};

}  // namespace shoal
