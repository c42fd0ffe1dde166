#pragma once

#include <array>

#include "model/forecast/forecaster.h"

namespace shoal {

/// How an ensemble's forecasts fare on steps that it has not trained on, with more or less of its
/// correction to the anchor. A net that has learned only noise then gets little trust. It
/// is for nets that the user chose, which have no mixing nets to give way to.
class TrustEvidence {
 public:
  TrustEvidence() = default;
  /// From up to `most` origins, from `boundary` on.
  TrustEvidence(Device& device, const Schema& schema, const TargetHistory& past, Ensemble ensemble,
                const std::optional<SeriesScale>& scale, Index boundary, Index most);
  TrustEvidence& operator+=(const TrustEvidence& other);

  /// The mean of the shares that were tried, each by its likelihood; `otherwise` with no errors.
  [[nodiscard]] double trust(double otherwise) const;

 private:
  static constexpr std::array kShares{0.0, 0.35, 0.7, 1.0};
  std::array<double, kShares.size()> errors_{};
  double trials_ = 0;
};

}  // namespace shoal
