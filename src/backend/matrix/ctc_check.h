#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/index.h"
#include "shoal/ctc.h"

namespace shoal::detail {

/// Finds and reports the problems of one call's items.
class CtcCheck {
 public:
  /// Throws if the options do not fit the scores, or there are not `count` of `what` for them.
  CtcCheck(const Size& size, const CtcOptions& options, Index count, std::string_view what);

  // These say whether the item can be worked on. If not, it has a problem.
  bool admits(Index item, Index steps);
  bool admits(Index item, const CtcTarget& target);

  [[nodiscard]] Index steps_of(const CtcTarget& target) const {
    return target.steps.value_or(size_.slices);
  }

  /// Gives an admitted item a problem if this is not finite. Threads may do so for different items.
  void check_result(Index item, double log_probability);
  [[nodiscard]] bool has_problem(Index item) const { return problems_[item].has_value(); }
  /// For an item with a problem.
  [[nodiscard]] double log_probability(Index item) const;

  /// Throws the first of them, unless they are to be skipped.
  [[nodiscard]] std::vector<CtcProblem> problems() const;
  /// From a loss for each item, which is 0 for one that was not admitted. Throws as that does.
  [[nodiscard]] CtcLosses result(std::vector<double> losses);

 private:
  bool refuse(Index item, CtcProblem::Kind kind, std::string_view reason);

  Size size_;
  CtcOptions options_;
  std::vector<std::optional<CtcProblem>> problems_;
};

}  // namespace shoal::detail
