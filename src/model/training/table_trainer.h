#pragma once

#include "model/training/candidates.h"
#include "model/training/table_task.h"

namespace shoal {

/// Prepares, trains and scores one group of rows, sequences or recordings at a time.
class TableTrainer {
 public:
  TableTrainer(TrainedModel& model, const TrainOptions& options);

  [[nodiscard]] const Candidates& candidates() const { return candidates_; }

  /// `group` has its id, and continues from its member if it has one. `rows` are all of its own.
  void train(TaskContext& context, const Encoder& encoder, std::vector<Index> rows,
             GroupModel& group) const;

  /// Null unless a group of those rows gets a further trial, which holds out the latest.
  [[nodiscard]] const ColumnValues* dates_to_score_by(const Encoder& encoder,
                                                      std::span<const Index> rows) const;

 private:
  const TrainedModel& model_;
  const TrainOptions& options_;
  Candidates candidates_;
};

}  // namespace shoal
