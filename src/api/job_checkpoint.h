#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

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

  /// Whether the job resumes from nets of the first release, which need its choices of inputs and
  /// calendars.
  [[nodiscard]] bool has_first_defaults() const { return defaults_ == 0; }

  /// Just before training: gives it to the engine. `start` is as for run_training().
  void open(const Dataset& data, const Model* start, Meter& meter);
  /// Just after.
  void close(const JobControl& control, TrainingRecord& record);
  /// Calls `save`, which writes the job's result to `record.file`. If that fails, the error says
  /// what is left of the training. Otherwise the checkpoint goes, unless the job can still resume,
  /// and so do the job's earlier drafts.
  void save_result(TrainingRecord& record, const std::function<void()>& save) const;

  // A draft is an unfinished result, which lies beside the output and not in its place.

  /// Whether this job wrote that file as a draft, and nobody has changed it since.
  [[nodiscard]] bool is_own_draft(const std::string& path) const;
  /// After save_result(), so that a later run knows the file.
  void add_draft(const std::string& path) const;

 private:
  const Settings& settings_;
  Engine& engine_;
  std::string path_;  ///< Empty if there is to be none.
  std::uint64_t defaults_ = 1;
  bool was_cut_short_ = false;
  Checkpoint::Account account_;
  std::vector<std::string> drafts_;
};

/// Writes a job's report after its result. If that fails, the error says that the result is saved.
void save_page(std::string_view page, const std::string& path, TrainingRecord& record);

}  // namespace shoal
