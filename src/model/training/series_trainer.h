#pragma once

#include "model/forecast/series_defaults.h"
#include "model/members/window_net.h"
#include "model/training/problem.h"

namespace shoal {

/// How one series is to be trained on.
struct SeriesSplit {
  Index boundary = 0;  ///< The steps before it train first; the rest are scored.
  /// Whether so many are scored that trust and intervals are measured by them.
  bool measures = true;
  std::vector<bool> continues{};  ///< For each target: whether --init brought its own members.

  void serialize(auto& archive) { archive(boundary, measures, continues); }
};

/// Prepares, trains and scores one series at a time. Its members train on the start of the series;
/// they are scored, and their trust and intervals measured, on the rest; then they train on all of
/// it.
///
/// A series that continues from a model is scored on its new steps, and then trains on all.
class SeriesTrainer {
 public:
  SeriesTrainer(const TrainedModel& model, const TrainOptions& options, Index fold);

  void train(TaskContext& context, const Series& series, const SeriesSplit& split, Stages stages,
             GroupModel& group) const;

  // The parts that shared ensembles have in common with a series' own.

  [[nodiscard]] std::span<const Candidate> candidates() const { return candidates_; }
  [[nodiscard]] TargetHistory history(const Series& series, Index target) const {
    return {series, target, schema_.targets[target].season};
  }
  /// With no members yet. `steps` and `calendar` are those of a typical series.
  [[nodiscard]] Ensemble new_ensemble(Index target, const Candidate& candidate,
                                      const SeriesTraits& traits, Index steps,
                                      const Calendar& calendar) const;
  /// The members for series of about `steps` steps, the largest first. With a `set`, only those
  /// for which it has enough windows.
  [[nodiscard]] std::vector<std::shared_ptr<WindowNet>> default_members(
      const SeriesTransform& transform, const Candidate& candidate, Role role, Index steps,
      const TrainSet* set) const;
  /// Fits one of the ensemble's members, or goes on training it.
  void fit_member(TaskContext& context, Ensemble& ensemble, Index place, const TrainSet& set,
                  Role role, Index target, std::uint64_t seed) const;
  /// The forecasts of one ensemble alone.
  [[nodiscard]] Forecaster alone(Device& device, const TargetHistory& past,
                                 const Ensemble& ensemble,
                                 const std::optional<SeriesScale>& scale) const {
    return {device, schema_, past, {{ensemble, scale}}, false};
  }
  /// What a sweep goes by: the error of those forecasts from `boundary` on.
  [[nodiscard]] double later_error(const Forecaster& forecaster, Index boundary) const;
  /// Measures a scale if there is none, or else brings it up to date.
  void update_scale(const TargetHistory& past, const SeriesTransform& transform, Index end,
                    std::optional<SeriesScale>& scale) const;

 private:
  void fit_own(TaskContext& context, const TargetHistory& past, Index end, GroupModel& group) const;
  void fit_members(TaskContext& context, const TargetHistory& past, const TrainSet& set,
                   Ensemble& ensemble) const;
  void score(Device& device, const TargetHistory& past, const SeriesSplit& split,
             GroupModel& group) const;
  void refit(TaskContext& context, const TargetHistory& past, const SeriesSplit& split,
             GroupModel& group) const;
  void finish(Device& device, const TargetHistory& past, Index boundary, GroupModel& group) const;

  const TrainedModel& model_;
  const Schema& schema_;
  const TrainOptions& options_;
  Index fold_;
  std::vector<Candidate> candidates_;
};

}  // namespace shoal
