#pragma once

#include <string>
#include <utility>
#include <vector>

#include "fleet/series_job.h"

namespace shoal {

/// Trains a forecaster in three stages. Nets train on the start of each series; they are scored,
/// and their trust and intervals measured, on the rest; then they catch up on all of it.
///
/// Series that `fleet` has already go straight to the second stage, on their new steps.
class SeriesTrainer {
 public:
  /// Completes the schema of a new `fleet`, which `panel` must see. Throws if the nets cannot be
  /// made.
  SeriesTrainer(Fleet& fleet, const Panel& panel, const Settings& settings, Engine& engine,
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
  [[nodiscard]] std::vector<std::pair<Method, Plan>> typical_nets(Role role) const;
  /// Those that a stopped job left unfinished cannot catch up, so all is then trained afresh.
  bool drop_incomplete_shared_nets();
  void begin(Index group, bool retrain, bool afresh);
  void train_track(const Past& past, SeriesWork& work) const;
  void train_own(const Past& past, Index end, Track& track) const;
  void score(const Past& past, const SeriesWork& work, Track& track) const;
  void finish(const Past& past, SeriesWork& work) const;
  [[nodiscard]] bool may_move_shared_nets();
  void store_entries();
  [[nodiscard]] Projector projector(const Past& past, const Track& track) const {
    return forecaster_.projector(job_.engine.device, schema_, past, track);
  }

  SeriesJob job_;
  const Schema& schema_;
  Forecaster& forecaster_;
  std::vector<std::pair<Method, Plan>> own_nets_;
  std::vector<std::pair<Method, Plan>> shared_nets_;
  std::vector<std::string> doubts_;
};

}  // namespace shoal
