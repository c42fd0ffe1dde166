#pragma once

#include <cmath>
#include <optional>

#include "optim/population.h"
#include "train/early_stopping.h"

namespace shoal {

/// The best candidate that a search has scored on all the training rows.
struct BestCandidate {
  Snapshot weights;
  double loss = HUGE_VAL;

  /// candidate() is called only if it wins.
  template <class Candidate>
  void offer(double its_loss, const Candidate& candidate) {
    if (std::isfinite(its_loss) && its_loss < loss) *this = {candidate(), its_loss};
  }
};

/// Hands each generation's best candidate to EarlyStopping.
class Generations {
 public:
  explicit Generations(EarlyStopping& stopping) : stopping_(stopping) {}

  /// Unless it is the one that was evaluated last.
  void evaluate(const BestCandidate& best);
  /// Returns why the search ends here, if it does.
  std::optional<Status> close(const BestCandidate& best);
  /// A search in which no candidate had a finite loss has diverged.
  Fit finish(Status status, const BestCandidate& best);
  /// Every few generations, an island trades its best candidate before it closes one. Returns
  /// whether it got a better one.
  bool trade(BestCandidate& best);

  void serialize(Archive& archive, BestCandidate& best);

 private:
  EarlyStopping& stopping_;
  double training_loss_ = HUGE_VAL;
  double monitored_ = HUGE_VAL;
};

SearchSpace search_space(const FitTask& task);

}  // namespace shoal
