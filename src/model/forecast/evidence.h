#pragma once

#include "model/forecast/combination.h"

namespace shoal {

/// What one series' held-out origins say about its Combination: the errors of a fixed list of ways
/// to weigh the sources, and of factors for the spread.
struct Evidence {
  /// For each weighting: how likely it is to be the best, before any errors are seen.
  std::vector<double> prior{};
  std::vector<double> errors{};
  /// For each factor, the pinball loss of the 80% interval's limits. `width` sums their distances.
  std::vector<double> interval_losses{};
  double width = 0;
  std::vector<double> distances{};  ///< Each source's greatest.
  // Sums of the truths' distances from the median, of their squares, and of the mean's distances.
  double excess = 0;
  double excess_squared = 0;
  double skew = 0;
  double trials = 0;  ///< What the errors are worth in independent ones.
  bool by_squares = false;

  /// `odds` are those of the mixing, own and shared nets.
  static Evidence before_errors(std::array<double, kFirstBaseline> odds, bool by_squares);

  /// Whether its lists have their sizes, as one that a file gave may not.
  [[nodiscard]] bool is_whole() const;

  /// Adds one step, for which `point` was forecast.
  void add(const SourceForecasts& step, double point, double truth, double weight);
  Evidence& operator+=(const Evidence& later);
};

/// What the series of a file, which are somewhat alike, say about each other.
class FleetEvidence {
 public:
  /// For a series that no other may affect.
  FleetEvidence() = default;
  explicit FleetEvidence(std::span<const Evidence* const> all);

  /// The mean of the weightings, each by how likely it is to be the best, and the factor with the
  /// least loss. It is never one that the errors show to be worse than a baseline.
  [[nodiscard]] Combination combination(const Evidence& own) const;

  void serialize(auto& archive) { archive(odds_, interval_losses_, skew_); }

 private:
  std::vector<double> odds_;  ///< What the fleet makes of each weighting's prior.
  std::vector<double> interval_losses_;
  double skew_ = 1;
};

}  // namespace shoal
