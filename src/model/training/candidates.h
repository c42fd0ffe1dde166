#pragma once

#include <span>
#include <vector>

#include "api/options/settings.h"

namespace shoal {

/// One way to train an id.
struct Candidate {
  Index variant = 0;
  TrainConfig method;
};

/// Which ways each id is to try.
///
/// A new id tries every point of the sweep. An id that continues from a model keeps the point that
/// it chose then, but for options that are given now; a sweep that is given now is tried on top.
class Candidates {
 public:
  /// Adds the variants that it needs to `model`, which has its schema and any earlier variants.
  /// `given` are this job's own options, and `settings` include the inherited ones.
  Candidates(const Settings& given, const Settings& settings, TrainedModel& model);

  /// `earlier` is the id's entry in the model of --init, if that has weights for it.
  [[nodiscard]] std::span<const Candidate> of(const Entry* earlier) const {
    return earlier != nullptr ? continuing_[earlier->variant] : fresh_;
  }

 private:
  std::vector<Candidate> fresh_;
  std::vector<std::vector<Candidate>> continuing_;
};

}  // namespace shoal
