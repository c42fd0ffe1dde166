#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "train/dist/engine.h"

namespace shoal {

/// Trains a fleet on a table in memory. `train` runs one, and `backtest` one for each fold.
struct FleetJob {
  const Settings& given;     ///< This job's own options.
  const Settings& settings;  ///< With those of --init.
  Engine& engine;
  JobControl& control;
  std::vector<std::string>& warnings;  ///< About the table.
  /// For a fold: the whole table's clock, and the last time that it may see.
  std::optional<Clock> clock{};
  std::optional<Tick> end{};
  Index fold = 0;
  bool for_encog = false;    ///< Then it refuses, before training, what an EG file could not hold.
  Meter* reading = nullptr;  ///< For the files that the table names, in place of the control's.
  std::function<void(const Dataset&)> before_training = [](const Dataset&) {};

  /// What run() finds: a sentence for each way in which some nets failed, or deserve a second look.
  std::vector<std::string> failures{};
  std::vector<std::string> doubts{};

  /// Finds contradictions between the options, which needs no data.
  static void check_options(const Settings& given, const Settings& settings);

  /// Fills an empty `model`, or updates that of --init.
  void run(const std::shared_ptr<const Frame>& frame, TrainedModel& model,
           std::atomic<Index>& nets);

 private:
  void begin(const Frame& frame, TrainedModel& model);
  [[nodiscard]] Meter& reading_meter() const {
    return reading != nullptr ? *reading : control.meter;
  }
  void set_goal(TrainedModel& model) const;
  void check_targets(const Dataset& data, const TrainedModel& model) const;
  void train_table(const Dataset& data, TrainedModel& model, std::atomic<Index>& nets);
  void train_series(const Dataset& data, TrainedModel& model, std::atomic<Index>& nets);
};

}  // namespace shoal
