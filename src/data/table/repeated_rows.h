#pragma once

#include <span>

#include "data/time/times.h"
#include "io/dates/civil.h"

// Why one series may have two rows at one time.

namespace shoal {

/// Whether two rows are alike in every column that was read.
bool are_copies(const Frame& frame, Index a, Index b);

/// Tells which of a series' rows at one time come from putting the clocks back.
class RepeatedHours {
 public:
  /// `rows` are in the order of their times.
  RepeatedHours(const Times& times, std::span<const Index> rows) : times_(times), rows_(rows) {}

  /// For rows in their order. `first` is the place of the first row at the same time.
  bool explains(Index first);

 private:
  static constexpr Tick kLongAgo = -1'000'000 * civil::kDay;

  [[nodiscard]] Tick at(Index place) const { return times_.ticks()[rows_[place]]; }

  const Times& times_;
  std::span<const Index> rows_;
  Tick start_ = kLongAgo;  ///< Of the latest hour that was repeated,
  Tick last_ = kLongAgo;   ///< and the latest time in it.
};

}  // namespace shoal
