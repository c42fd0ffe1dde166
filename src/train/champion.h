#pragma once

#include <cmath>
#include <optional>

#include "solve/population.h"
#include "train/referee.h"

namespace shoal {

/// The best candidate that a search has scored on all the training rows.
struct Champion {
  Snapshot weights;
  double loss = HUGE_VAL;

  /// candidate() is called only if it wins.
  template <class Candidate>
  void offer(double its_loss, const Candidate& candidate) {
    if (std::isfinite(its_loss) && its_loss < loss) *this = {candidate(), its_loss};
  }
};

/// Brings each generation's champion before the referee.
class Generations {
 public:
  explicit Generations(Referee& referee) : referee_(referee) {}

  /// Unless it is the one that was judged last.
  void judge(const Champion& champion);
  /// Returns why the search ends here, if it does.
  std::optional<Status> close(const Champion& champion);
  /// A search in which no candidate had a finite loss has diverged.
  Fit finish(Status status, const Champion& champion);
  /// Every few generations, an island trades its champion before it closes one. Returns whether it
  /// got a better one.
  bool trade(Champion& champion);

  void exchange(Archive& archive, Champion& champion);

 private:
  Referee& referee_;
  double training_loss_ = HUGE_VAL;
  double judged_ = HUGE_VAL;
};

SearchSpace search_space(const FitTask& task);

}  // namespace shoal
