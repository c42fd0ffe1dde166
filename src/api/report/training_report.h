#pragma once

#include <string>
#include <vector>

#include "model/file/schema_json.h"
#include "model/trained_model.h"
#include "train/dist/worker.h"
#include "train/fit.h"

namespace shoal {

/// What is known of a training job beyond its model. None of it is saved, so that the same job
/// always writes the same bytes.
struct TrainingRecord {
  std::string source{};
  Index rows = 0;
  std::vector<std::string> notes{};
  double read_seconds = 0;
  double train_seconds = 0;  ///< From the parsed table to the scored model.
  double operations = 0;
  Index nets = 0;
  std::string device{};                ///< That did most.
  std::vector<WorkerStats> workers{};  ///< If there were several.
  int threads = 0;
  ChunkStats sweeps{};
  std::string file{};                ///< Where its result was saved, if anywhere.
  std::vector<std::string> files{};  ///< What that took, if it is a model.
  std::string page{};                ///< Where its report was saved.
  std::string checkpoint{};          ///< If the job left one.
  Index resumed_finished = 0;        ///< Nets that came from a checkpoint,
  Index resumed_under_way = 0;       ///< and those that went on from it.
  bool interrupted = false;

  void add_training(const JobControl& control, const Device& own, int thread_count,
                    std::vector<WorkerStats> accounts);
};

/// The first line of a job's summary.
std::string reading_text(const Schema& schema, const TrainingRecord& record);
/// Its last lines. `trained` is such as "5 nets".
std::string ending_text(const std::string& trained, const TrainingRecord& record);
Json job_json(const TrainingRecord& record);

std::string training_text(const TrainedModel& model, const TrainingRecord& record);
Json training_json(const TrainedModel& model, const TrainingRecord& record);

}  // namespace shoal
