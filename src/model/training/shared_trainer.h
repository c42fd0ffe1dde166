#pragma once

#include "model/training/panel_summary.h"
#include "model/training/series_trainer.h"

namespace shoal {

/// Trains the ensemble that all series share, for one target. It works on copies, so that series
/// can train and be scored meanwhile.
class SharedTrainer {
 public:
  /// `splits` are by group. The arguments must outlive it.
  SharedTrainer(TrainedModel& model, const SeriesTrainer& series, const Panel& panel,
                const PanelSummary& summary, std::span<const SeriesSplit> splits,
                const TrainOptions& options, Index target, ThreadPool& pool)
      : model_(model),
        series_(series),
        panel_(panel),
        summary_(summary),
        splits_(splits),
        seed_(options.seed),
        target_(target),
        pool_(pool),
        continues_(model.shared[target].is_trained()) {}

  /// The first stage trains on the steps before each series' boundary, unless --init brought
  /// members. The second measures any trust, and trains them on all steps.
  void begin(TrainStage stage, std::span<const GroupModel> groups, std::vector<TaskBody>& jobs);
  /// Gives the model and the groups what those jobs made.
  void end(std::span<GroupModel> groups, Device& device, const JobControl& control);

 private:
  using Scales = std::vector<std::optional<SeriesScale>>;  ///< By group.

  void begin_afresh(std::vector<TaskBody>& jobs);
  void begin_refit(std::span<const GroupModel> groups, std::vector<TaskBody>& jobs);
  void add_jobs(Index point, std::uint64_t seed, std::vector<TaskBody>& jobs);
  /// Measures or updates `scales` on the way.
  TrainSet scale_series(const SeriesTransform& transform, Scales& scales) const;
  /// The sum of term(history, group) over the series, in the order of their ids.
  template <class Term>
  auto sum_over_series(const Term& term) const;
  [[nodiscard]] Index end_of(Index group) const {
    return takes_all_ ? summary_.history(group) : splits_[group].boundary;
  }

  TrainedModel& model_;
  const SeriesTrainer& series_;
  const Panel& panel_;
  const PanelSummary& summary_;
  std::span<const SeriesSplit> splits_;
  std::uint64_t seed_;
  Index target_;
  ThreadPool& pool_;
  bool continues_;

  // From begin() to end():
  bool takes_all_ = false;
  std::vector<Effects> effects_;  ///< By group. Tasks may be changing the groups' own.
  // These have an item for each point of the sweep.
  std::vector<Ensemble> tried_;
  std::vector<Scales> scales_;
  std::vector<TrainSet> sets_;
};

}  // namespace shoal
