#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/training/series_job.h"

namespace shoal {

/// Trains a forecaster in three stages. Nets train on the start of each series; they are scored,
/// and their trust and intervals measured, on the rest; then they catch up on all of it.
///
/// Series that `model` has already go straight to the second stage, on their new steps.
class SeriesTrainer {
 public:
  /// Completes the schema of a new `model`, which `panel` must see. Throws if the nets cannot be
  /// made.
  SeriesTrainer(TrainedModel& model, const Panel& panel, const Settings& settings, Engine& engine,
                JobControl& control, Index fold = 0);

  /// What run() adds to Meter::done for each series and target.
  static Index meter_share(Pooling pooling);
  /// At its peak, and without the table.
  [[nodiscard]] double bytes_needed() const;
  /// As if all series were of middle length.
  [[nodiscard]] Load load() const;

  /// With `retrain`, even series whose rows are as they were train some more. Returns warnings
  /// about what it could not use or had to leave.
  std::vector<std::string> run(bool retrain);

 private:
  /// What each target and point of the sweep would train on a series of middle length. Throws if
  /// some layers do not suit their steps.
  [[nodiscard]] std::vector<std::pair<TrainConfig, Architecture>> typical_nets(Role role) const;
  /// Those that a stopped job left unfinished cannot catch up, so all is then trained afresh.
  bool drop_incomplete_shared_nets();
  void begin(Index group, bool retrain, bool afresh);
  void train_track(const TargetHistory& past, SeriesWork& work) const;
  void train_own(const TargetHistory& past, Index end, SeriesModel& track) const;
  void score(const TargetHistory& past, const SeriesWork& work, SeriesModel& track) const;
  void finish(const TargetHistory& past, SeriesWork& work) const;
  [[nodiscard]] bool may_move_shared_nets();
  void store_entries();
  [[nodiscard]] Forecaster projector(const TargetHistory& past, const SeriesModel& track) const {
    return forecaster_.projector(job_.engine.device, schema_, past, track);
  }

  SeriesJob job_;
  const Schema& schema_;
  SeriesModels& forecaster_;
  std::vector<std::pair<TrainConfig, Architecture>> own_nets_;
  std::vector<std::pair<TrainConfig, Architecture>> shared_nets_;
  std::vector<std::string> doubts_;
};

}  // namespace shoal
