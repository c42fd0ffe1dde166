#pragma once

#include <limits>
#include <vector>

#include "api/options/settings.h"
#include "data/series/panel.h"

namespace shoal {

/// Where a backtest cuts each series.
class Folds {
 public:
  static constexpr Tick kNever = std::numeric_limits<Tick>::min();

  /// All series are cut at the same times. Those that count steps are each cut back from their own
  /// end, unless they share nets and a clock, or there is a --start. Throws if no fold has any
  /// history.
  Folds(const Panel& panel, const Settings& settings, ThreadPool& pool);

  [[nodiscard]] Index size() const { return count_; }
  /// The last time that a fold sees of a series, or kNever. Folds run from the earliest.
  [[nodiscard]] Tick cutoff(Index fold, Index group) const {
    return cutoffs_[shared_ ? fold : group * count_ + fold];
  }
  /// That of all series, if they have one.
  [[nodiscard]] std::optional<Tick> common_cutoff(Index fold) const {
    return shared_ ? std::optional(cutoffs_[fold]) : std::nullopt;
  }

 private:
  Index count_ = 0;
  bool shared_;
  std::vector<Tick> cutoffs_;
};

}  // namespace shoal
