#pragma once

#include <span>

#include "fleet/engine.h"
#include "forecast/team.h"
#include "train/series_defaults.h"

namespace shoal {

/// A net needs this many windows.
constexpr Index kLeastWindows = 8;

/// Trains a forecaster's nets on signals.
class TeamTrainer {
 public:
  /// What a team trains on.
  struct Course {
    Role role;
    Index target;
    std::span<const Lesson> lessons;
    std::uint64_t seed;
    Index meter_share = 0;  ///< What to have added to Meter::done by the end.
  };

  TeamTrainer(const Fleet& fleet, const Settings& settings, Engine& engine, JobControl& control,
              Index fold)
      : fleet_(fleet), settings_(settings), engine_(engine), control_(control), fold_(fold) {}

  /// How a team at that point of the sweep trains, but for the loss.
  [[nodiscard]] Method method_for(const OptionValues& point, Role role) const;

  /// Gives `team`, which has its view and point, new nets for series of about `steps` steps. It
  /// gets none if the lessons are too short. Steps after a lesson's end only draw the curves,
  /// unless the user asked for --patience.
  void train(Team& team, const Course& course, Index steps) const;

  /// Goes on training, most of all on the latest windows.
  void catch_up(Team& team, const Course& course) const;

 private:
  [[nodiscard]] Windows windows_of(const Team& team, const SeriesNet& net, const Method& method,
                                   const Course& course, bool favour_recent) const;
  void fit_members(SeriesNet& net, const OptionValues& point, const Method& method,
                   const Windows& training, const Windows* later, const Course& course,
                   Index meter_share) const;

  const Fleet& fleet_;
  const Settings& settings_;
  Engine& engine_;
  JobControl& control_;
  Index fold_;
};

}  // namespace shoal
