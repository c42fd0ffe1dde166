#pragma once

#include <map>
#include <utility>

#include "model/training/panel_summary.h"
#include "model/training/series_trainer.h"

namespace shoal {

/// Trains a model's Mixing on a sample of its series, and fits each series to it. It works on a
/// copy, so that series can train and be scored meanwhile.
class MixingTrainer {
 public:
  /// `splits` are by group. The arguments must outlive it.
  MixingTrainer(TrainedModel& model, const Panel& panel, const PanelSummary& summary,
                std::span<const SeriesSplit> splits, const TrainOptions& options, Index fold,
                ThreadPool& pool);

  /// For the estimates of time and memory.
  [[nodiscard]] std::vector<PlannedNets> plan() const;
  [[nodiscard]] double row_bytes() const;

  /// The first stage trains on the steps before each series' boundary, unless --init brought a
  /// Mixing. The second trains on all steps.
  void begin(TrainStage stage, std::vector<TaskBody>& jobs);
  /// Gives the model what those jobs made.
  void end();

  /// Gives the `trained` groups their Effects, from the steps that the stage trains on. A series
  /// that continues is scored with those that it had.
  void fit_effects(TrainStage stage, std::span<const Index> trained, std::span<GroupModel> groups);
  /// Turns their evidence into their combinations.
  void combine_sources(std::span<const Index> trained, std::span<GroupModel> groups) const;

 private:
  /// One target of one series.
  struct Sample {
    Index group;
    Index target;

    bool operator<(const Sample& other) const {
      return std::pair(group, target) < std::pair(other.group, other.target);
    }
  };
  /// How much there is to learn from.
  struct Amount {
    Index reach = 0;  ///< Origins lie among so many of the latest steps.
    Index origins = 0;
    double share = 1;  ///< Of those, which is drawn.
    Index steps = 0;   ///< Of training; 0 if the shipped net is better left alone.
  };

  [[nodiscard]] Amount amount(bool takes_all) const;
  [[nodiscard]] Index end_of(Index group, bool takes_all) const;
  /// Returns each series' own effects.
  std::vector<Effects> fit_fleets(std::span<const HistoryUntil> all);
  void draw_rows(std::span<const HistoryUntil> all, std::span<const Effects> effects,
                 const Amount& amount, std::uint64_t seed);

  TrainedModel& model_;
  const Panel& panel_;
  const PanelSummary& summary_;
  std::span<const SeriesSplit> splits_;
  const TrainOptions& options_;
  Index fold_;
  ThreadPool& pool_;
  bool continues_;
  std::vector<Sample> samples_;
  Architecture arch_;
  TrainConfig config_{};

  // From begin() to end():
  std::optional<Mixing> next_;
  MixingRows rows_;

  std::map<Sample, Effects> effects_;  ///< From begin() to fit_effects().
};

}  // namespace shoal
