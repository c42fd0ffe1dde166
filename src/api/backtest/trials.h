#pragma once

#include <memory>

#include "api/backtest/folds.h"
#include "api/report/backtest_report.h"
#include "train/dist/engine.h"

namespace shoal {

/// What a backtest's models are tried on. All of it must outlive the Trials.
struct TrialSetup {
  const Settings& settings;
  const Panel& whole;  ///< Of all rows, with any totals.
  const Folds& folds;
  Engine& engine;
  const Meter& meter;  ///< Once that says to stop, a trial may be left unfinished.
  bool with_plots;
  /// It has the schema of `whole` and an empty item for each fold and training, and gets the
  /// scores.
  BacktestRecord& record;
};

/// Tries each of a backtest's models on its folds. Forecasts and labels differ in how.
class Trials {
 public:
  virtual ~Trials() = default;

  /// `data` has all the given rows, as `model` reads them. Each training may come from another
  /// thread.
  virtual void try_model(Index training, const TrainedModel& model, const Dataset& data) = 0;
  /// After all trainings: completes the record, and returns the answers with their true values.
  /// Throws if there are none.
  virtual Frame gather(std::vector<std::string>& warnings) = 0;
};

/// For forecasts of numbers.
std::unique_ptr<Trials> make_forecast_trials(const TrialSetup& setup);
/// For labels and positions of --horizon 0, and for the next class.
std::unique_ptr<Trials> make_label_trials(const TrialSetup& setup);

}  // namespace shoal
