#pragma once

#include <span>
#include <vector>

#include "data/table/holdout.h"
#include "model/trained_model.h"
#include "model/training/train_options.h"

namespace shoal {

/// A group needs this many rows, unless the user asked to train on every row.
constexpr Index kLeastRows = 4;

/// What is to be tried on one group's rows.
struct TableTask {
  TaskContext& context;
  const Encoder& encoder;
  const TrainedModel& model;
  const TrainOptions& options;
  std::span<const Candidate> candidates;
  const GroupModel* earlier;  ///< To continue from, or null.
  std::span<const Bounds> target_bounds;
  std::uint64_t seed;
  bool is_trial = false;  ///< Whether it is only for a score, so that less will do.

  /// The scales of some rows, with the bounds for training and for later rows.
  struct Scalings {
    Scaling training;
    Scaling kept;
  };

  [[nodiscard]] const TableMember& variant(Index candidate) const {
    return model.variants[candidates[candidate].variant].member();
  }
  /// What sets a candidate's nets apart from the group's others.
  [[nodiscard]] Index point(Index candidate) const { return is_trial ? -1 - candidate : candidate; }

  [[nodiscard]] Scalings measure(std::span<const Index> rows, bool is_linear) const;

  /// One candidate's member, and how it did.
  struct Result {
    MemberPtr member;
    Score score{};
    std::vector<ErrorQuantiles> errors{};
  };

  /// How a trained member does on the rows that were held out from it. `encoded`, if not null, has
  /// those rows.
  [[nodiscard]] Result score(MemberPtr member, const Scaling& scaling, const Holdout& split,
                             const RowSource* encoded) const;

  /// Runs `fit` for all candidates side by side, and gives `group` the best. Its table is set but
  /// for what the result has.
  void choose(const std::function<Result(Index candidate)>& fit, GroupModel& group) const;
};

/// Trained weights are tied to their scales. An input that was constant has zero weights, so it can
/// take its new scale. Returns false if a target was constant, which leaves nothing to continue.
bool keep_scales(const Scaling& earlier, TableTask::Scalings& scalings);

// Each fills in a group that has only its id, from its usable rows.
void train_on_holdout(const TableTask& task, std::vector<Index> rows, GroupModel& group);
void train_on_folds(const TableTask& task, std::span<const Index> rows, GroupModel& group);

}  // namespace shoal
