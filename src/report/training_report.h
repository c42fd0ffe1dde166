#pragma once

#include <string>
#include <vector>

#include "model/fleet.h"
#include "model/schema_json.h"

namespace shoal {

/// What is known of a training job beyond its model. None of it is saved, so that the same job
/// always writes the same bytes.
struct TrainingRecord {
  std::string source;
  Index rows = 0;
  std::vector<std::string> notes;
  double read_seconds = 0;
  double train_seconds = 0;  ///< From the parsed table to the scored model.
  double operations = 0;
  Index nets = 0;
  std::string device{};
  int threads = 0;
  std::string file{};  ///< Where the model was saved, if anywhere.
  bool interrupted = false;
};

std::string training_text(const Fleet& fleet, const TrainingRecord& record);
Json training_json(const Fleet& fleet, const TrainingRecord& record);

}  // namespace shoal
