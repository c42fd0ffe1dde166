#pragma once

#include <vector>

#include "model/training/panel_summary.h"
#include "model/training/team_trainer.h"

namespace shoal {

/// One series in the course of training.
struct SeriesWork {
  SeriesEntry entry;
  Index boundary = 0;  ///< The steps before it train in the first stage; the rest are scored.
  /// Whether so many are scored that trust and intervals are measured by them.
  bool measures = true;
  bool untouched = false;  ///< Its nets from --init stay as they are,
  bool too_short = false;  ///< perhaps for want of rows.
};

/// What the trainers of a forecaster's own and shared nets have in common.
struct SeriesJob {
  TrainedModel& model;
  const Panel& panel;
  const Settings& settings;
  Engine& engine;
  JobControl& control;
  Index fold;
  const Schema& schema = model.schema;
  TeamTrainer teams{model, settings, engine, control, fold};
  std::vector<OptionValues> points = settings.sweep_points();
  PanelSummary summary{panel, settings, model.forecaster.pooling, engine.pool};
  std::vector<SeriesWork> work = std::vector<SeriesWork>(panel.size());  ///< By group.

  [[nodiscard]] TargetHistory past(const Series& series, Index target) const {
    return {series, target, schema.targets[target].season};
  }

  /// An ensemble with no nets yet. `steps` and `calendar` are those of a typical series.
  [[nodiscard]] Ensemble new_team(Index target, const OptionValues& point,
                                  const SeriesTraits& traits, Index steps,
                                  const Calendar& calendar) const;

  /// The forecasts of one ensemble alone.
  [[nodiscard]] Forecaster alone(const TargetHistory& past, const Ensemble& team,
                                 const std::optional<SeriesScale>& scale) const {
    return {engine.device, schema, past, {{team, scale}}, false};
  }

  /// What a sweep goes by: the error of those forecasts from `boundary` on.
  [[nodiscard]] double later_error(const Forecaster& projector, Index boundary) const;

  /// Measures a scale if there is none, or else brings it up to date.
  void update_scale(const TargetHistory& past, const SeriesTransform& view, Index end,
                    std::optional<SeriesScale>& scale) const;
};

}  // namespace shoal
