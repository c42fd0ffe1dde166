#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/series_survey.h"
#include "api/team_trainer.h"

namespace shoal {

/// Trains a forecaster in three stages. Nets train on the start of each series; they are scored,
/// and their intervals measured, on the rest; then they catch up on all of it.
///
/// Series that `fleet` has already go straight to the second stage, on their new steps.
class SeriesTrainer {
 public:
  /// Completes the schema of a new `fleet`, which `panel` must see.
  SeriesTrainer(Fleet& fleet, const Panel& panel, const Settings& settings, Engine& engine,
                JobControl& control);

  /// What run() adds to Meter::done.
  static Index meter_total(const Fleet& fleet, Index series);
  /// At its peak, and without the table.
  [[nodiscard]] double bytes_needed() const;

  /// With `retrain`, even series whose rows are as they were train some more. Returns the ids that
  /// were kept as they were because their rows were too few.
  std::vector<std::string> run(bool retrain);

 private:
  struct Work {
    SeriesEntry entry;
    Index boundary = 0;  ///< The steps before it train in the first stage.
    bool untouched = false;
    bool too_short = false;
  };
  /// The signals of all series, for the shared nets.
  struct Shown {
    std::vector<std::optional<Signal>> signals;
    std::vector<Lesson> lessons;
  };

  void begin(Index group, bool retrain);
  void train_shared(Index target, bool on_all);
  void catch_up_shared(Index target);
  /// `scales` gets each series' scale, from its first stage's steps or with `on_all` from all.
  Shown show(Index target, const View& view, bool on_all,
             std::vector<std::optional<SeriesScale>>& scales) const;
  void train_track(const Past& past, Work& work) const;
  void train_own(const Past& past, Index end, Track& track) const;
  void finish(const Past& past, Work& work) const;
  [[nodiscard]] Projector projector(const Past& past, const Track& track) const;
  [[nodiscard]] View view_for(Index target, const OptionValues& point, const Habits& habits,
                              Index steps, const Calendar& calendar) const;
  /// What a sweep goes by: the error of a team's forecasts from `boundary` on.
  [[nodiscard]] double later_error(const Past& past, const Team& team,
                                   const std::optional<SeriesScale>& scale, Index boundary) const;

  Fleet& fleet_;
  const Schema& schema_;
  Forecaster& forecaster_;
  const Panel& panel_;
  const Settings& settings_;
  Engine& engine_;
  JobControl& control_;
  TeamTrainer teams_;
  std::vector<OptionValues> points_;
  Survey survey_;
  std::vector<Work> work_;
};

}  // namespace shoal
