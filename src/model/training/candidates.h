#pragma once

#include "model/training/train_options.h"

namespace shoal {

/// Which ways each group of a table is to try.
///
/// A new group tries every point of the sweep. One that continues from a model keeps the point that
/// it chose then, but for options that are given now; a sweep that is given now is tried on top.
class Candidates {
 public:
  /// Adds the variants that it needs to `model`, which has its schema and any earlier variants.
  Candidates(const TrainOptions& options, TrainedModel& model);

  /// `earlier` is the group in the model of --init, if that is trained.
  [[nodiscard]] std::span<const Candidate> of(const GroupModel* earlier) const {
    return earlier != nullptr ? continuing_[earlier->table->variant] : fresh_;
  }

 private:
  std::vector<Candidate> fresh_;
  std::vector<std::vector<Candidate>> continuing_;
};

}  // namespace shoal
