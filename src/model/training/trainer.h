#pragma once

#include "model/training/estimate.h"
#include "train/dist/engine.h"

namespace shoal {

/// Trains a model's groups, and any members that they share. `train` runs one, and `backtest` one
/// for each fold.
///
/// A group is a task: one worker takes its raw rows, and prepares, trains and scores it. Only a
/// group that is too large a part of the job for one worker has its nets placed one by one.
class Trainer {
 public:
  /// What run() adds to Meter::done.
  static constexpr Index kMeterShare = Index{1} << 40;

  /// `model` has its schema, and the groups of any earlier model. The arguments must outlive this.
  /// Throws if the options do not suit the data.
  Trainer(TrainedModel& model, const Dataset& data, const TrainOptions& options, Engine& engine,
          const FoldView& fold = {});

  /// What run() adds to Meter::nets_done.
  [[nodiscard]] Index meter_nets() const;
  [[nodiscard]] Engine::Demand demand() const;

  /// Within Engine::train(). It adds the groups to the model, or replaces those of the same id,
  /// unless it was stopped before it reached them. Throws at once if that would not fit in memory.
  Findings run(JobControl& control);

 private:
  /// How far a group has come.
  struct Position {
    int next_stage = kFit;
    Index meter_left = 0;
    Index nets_left = 0;
  };

  void begin(Index group);
  /// Does the shared members' work of that stage, and the groups' own beside it.
  void run_stage(TrainStage stage);
  /// Takes a group through the stages up to `last`.
  void advance(Index group, int last, TaskSetup* setup);
  /// Whether all its nets should go to one of so many workers.
  [[nodiscard]] bool suits_one_of(Index workers, Index group) const;
  [[nodiscard]] std::string key_of(Index group, std::optional<int> last_stage = {}) const;
  [[nodiscard]] std::string pack_setup() const;
  void merge_groups();

  TrainedModel& model_;
  const TrainOptions& options_;
  Engine& engine_;
  Index fold_;
  Index earlier_variants_;
  std::unique_ptr<Problem> problem_;
  Estimate estimate_;

  // Within run():
  JobControl* control_ = nullptr;
  std::vector<GroupModel> groups_;  ///< In the data's order.
  std::vector<Position> positions_;
  Index shared_meter_ = 0;
};

/// What another process needs to run a Trainer's tasks.
TaskLoader trainer_task_loader(OptionsReader read_options);

}  // namespace shoal
