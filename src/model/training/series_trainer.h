#pragma once

#include "model/forecast/series_defaults.h"
#include "model/members/window_net.h"
#include "model/training/problem.h"

namespace shoal {

/// How one series is to be trained on.
struct SeriesSplit {
  Index boundary = 0;  ///< The steps before it train first; the rest are scored.
  /// Whether so many are scored that the combination is chosen by them.
  bool measures = true;
  std::vector<bool> continues{};  ///< For each target: whether --init brought its own members.

  bool has_own_nets = false;
  Index scored_steps = 0;  ///< About how many to forecast, to weigh the sources.

  void serialize(auto& archive) {
    archive(boundary, measures, continues, has_own_nets, scored_steps);
  }
};

/// Prepares, trains and scores one series at a time. Its members train on the start of the series;
/// they are scored, and the evidence for its combination is gathered, on the rest; then they train
/// on all of it.
///
/// A series that continues from a model is scored on its new steps, and then trains on all.
class SeriesTrainer {
 public:
  SeriesTrainer(const TrainedModel& model, const TrainOptions& options, Index fold);

  void train(TaskContext& context, const Series& series, const SeriesSplit& split, Stages stages,
             GroupModel& group) const;

  // The parts that shared ensembles have in common with a series' own.

  [[nodiscard]] std::span<const Candidate> candidates() const { return candidates_; }
  /// As nets on a window see it.
  [[nodiscard]] TargetHistory history(const Series& series, Index target,
                                      const Effects& effects) const {
    return window_history(schema_, model_.history(series, target), &*model_.mixing, effects);
  }
  [[nodiscard]] TargetHistory history(const TargetHistory& past, const GroupModel& group) const {
    return window_history(schema_, past, &*model_.mixing,
                          group.series->targets[past.target()].effects);
  }
  /// The season that nets on a window go by.
  [[nodiscard]] Index window_season(Index target) const;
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
  /// What a sweep goes by: the error of one ensemble alone, from `boundary` on.
  [[nodiscard]] double later_error(Device& device, const TargetHistory& past,
                                   const Ensemble& ensemble,
                                   const std::optional<SeriesScale>& scale, Index boundary) const;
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
  [[nodiscard]] std::optional<Loss> loss_of(const Candidate& candidate) const;

  const TrainedModel& model_;
  const Schema& schema_;
  const TrainOptions& options_;
  Index fold_;
  std::vector<Candidate> candidates_;
};

}  // namespace shoal
