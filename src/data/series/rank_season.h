#pragma once

#include <span>
#include <vector>

#include "base/index.h"

namespace shoal {

/// How the ranks of some series' changes repeat. Series that are each too short or too noisy to
/// show their season can show it together.
class RankEvidence {
 public:
  RankEvidence() = default;
  /// Of one series, which may hold NaN.
  explicit RankEvidence(std::span<const double> series);
  RankEvidence& operator+=(const RankEvidence& other);

  /// Whether the changes repeat at that lag beyond chance. A common season takes less evidence.
  [[nodiscard]] bool shows(Index lag) const;
  /// The lag that does so most surely, or the first after which the values have come back, if they
  /// are nearer there. With neither, 1.
  [[nodiscard]] Index season() const;

 private:
  /// The mean distance between values that lie so far apart; NaN if too few do.
  [[nodiscard]] double distance(Index lag) const;
  [[nodiscard]] Index first_return() const;
  [[nodiscard]] double correlation(Index lag) const;
  [[nodiscard]] double sureness(Index lag) const;

  std::vector<double> products_;  ///< These three are by lag.
  std::vector<double> pairs_;
  std::vector<double> distances_;  ///< Between the values, in each series' mean change.
};

}  // namespace shoal
