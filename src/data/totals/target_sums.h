#pragma once

#include <span>
#include <vector>

#include "base/index.h"

namespace shoal {

/// A series whose values end at most so many steps before the file's is late. One that ends earlier
/// has stopped.
constexpr Index kMostLateSteps = 3;

/// The history of one target of a total, from those of its parts. Steps are the file's times, in
/// order.
///
/// A part counts from its first value until it stops. Where it has no value in between, it is taken
/// to have moved as the others did. If such parts are most of the total, that has no value either.
class TargetSums {
 public:
  /// For the steps from `first` to before `end`. With `absent_is_zero`, a part with no row at a
  /// step is 0 there.
  TargetSums(Index first, Index end, bool absent_is_zero);

  /// A part's rows: their rising steps, and their values, which are NaN where unknown. It takes
  /// the file to end before the step `file_end`, and reads no later row.
  void add(std::span<const Index> steps, std::span<const double> values, Index file_end);

  /// NaN if it is not known.
  [[nodiscard]] double at(Index step) const;

 private:
  /// Moving averages of a part's latest values and of their sizes, or the sums of those.
  struct Usual {
    double level = 0;
    double size = 0;

    [[nodiscard]] bool is_positive() const { return level == size && level > 0; }
  };
  struct Step {
    double sum = 0;
    Index count = 0;  ///< Of the parts in that sum.
    Usual known{};
    Usual unknown{};
  };

  void add_unknown(Index from, Index to, Usual usual);

  Index first_;
  Index end_;
  bool absent_is_zero_;
  std::vector<Step> steps_;
};

}  // namespace shoal
