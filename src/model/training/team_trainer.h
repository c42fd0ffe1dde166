#pragma once

#include <span>

#include "model/forecast/ensemble.h"
#include "model/forecast/series_defaults.h"
#include "train/dist/engine.h"

namespace shoal {

/// A net needs this many windows.
constexpr Index kLeastWindows = 8;

/// Trains a forecaster's nets on signals.
class TeamTrainer {
 public:
  /// What an ensemble trains on.
  struct TrainSet {
    Role role;
    Index target;
    std::span<const TrainSpan> spans;
    std::uint64_t seed;
    Index meter_share = 0;  ///< What to have added to Meter::done by the end.
  };

  TeamTrainer(const TrainedModel& model, const Settings& settings, Engine& engine,
              JobControl& control, Index fold)
      : model_(model), settings_(settings), engine_(engine), control_(control), fold_(fold) {}

  /// How an ensemble at that point of the sweep trains, but for the loss.
  [[nodiscard]] TrainConfig method_for(const OptionValues& point, Role role) const;

  /// Gives `ensemble`, which has its view and point, new nets for series of about `steps` steps. It
  /// gets none if the spans are too short. Steps after a span's end only draw the curves,
  /// unless the user asked for --patience.
  void train(Ensemble& team, const TrainSet& course, Index steps) const;

  /// Goes on training, most of all on the latest windows.
  void catch_up(Ensemble& team, const TrainSet& course) const;

 private:
  [[nodiscard]] Windows windows_of(const Ensemble& team, const SeriesNet& net,
                                   const TrainConfig& method, const TrainSet& course,
                                   bool favour_recent) const;
  void fit_members(SeriesNet& net, const OptionValues& point, const TrainConfig& method,
                   const Windows& training, const Windows* later, const TrainSet& course,
                   Index meter_share) const;

  const TrainedModel& model_;
  const Settings& settings_;
  Engine& engine_;
  JobControl& control_;
  Index fold_;
};

}  // namespace shoal
