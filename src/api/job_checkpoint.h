#pragma once

#include <functional>
#include <optional>
#include <string>

#include "api/options/settings.h"
#include "api/report/training_report.h"
#include "data/table/dataset.h"
#include "train/dist/engine.h"

namespace shoal {

/// The checkpoint beside a job's output, from the options' check to the result's saving.
class JobCheckpoint {
 public:
  /// `output` is checked already. Throws if the options ask for a checkpoint that has no place.
  JobCheckpoint(const Settings& settings, const std::optional<std::string>& output, Engine& engine);

  /// Just before training: gives it to the engine. `start` is as for run_training().
  void open(const Dataset& data, const Model* start, Meter& meter);
  /// Just after.
  void close(const JobControl& control, TrainingRecord& record);
  /// Calls `save` for the job's result. The checkpoint then goes, unless the job can still resume.
  void save_result(TrainingRecord& record, const std::function<void()>& save) const;

 private:
  const Settings& settings_;
  Engine& engine_;
  std::string path_;  ///< Empty if there is to be none.
  bool exists_ = false;
};

}  // namespace shoal
