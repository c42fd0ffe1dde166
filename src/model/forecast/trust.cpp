#include "model/forecast/trust.h"

#include <algorithm>
#include <cmath>

#include "model/forecast/series_score.h"

namespace shoal {

TrustEvidence::TrustEvidence(Device& device, const Schema& schema, const TargetHistory& past,
                             Ensemble ensemble, const std::optional<SeriesScale>& scale,
                             Index boundary, Index most) {
  const Index end = past.series().history;
  const Forecaster forecaster(device, schema, past, Forecaster::Parts::alone(ensemble, scale));
  if (!forecaster.serves(boundary) || boundary >= end) return;
  for (std::size_t i = 0; i < kShares.size(); ++i) {
    ensemble.trust = kShares[i];
    const SeriesScore score =
        score_forecasts(forecaster, Origins::spread(boundary, end, most), boundary);
    if (score.points == 0) return;
    errors_[i] = score.loss(kModel);
  }
  // Overlapping forecasts count for less.
  trials_ = static_cast<double>(end - boundary) /
            std::pow(static_cast<double>(forecaster.horizon()), 0.75);
}

TrustEvidence& TrustEvidence::operator+=(const TrustEvidence& other) {
  for (std::size_t i = 0; i < kShares.size(); ++i) errors_[i] += other.errors_[i];
  trials_ += other.trials_;
  return *this;
}

double TrustEvidence::trust(double otherwise) const {
  const auto [least, most] = std::ranges::minmax(errors_);
  if (!(most > least)) return otherwise;
  double sum = 0;
  double total = 0;
  for (std::size_t i = 0; i < kShares.size(); ++i) {
    const double likelihood = errors_[i] == least ? 1 : std::pow(least / errors_[i], trials_);
    sum += likelihood * kShares[i];
    total += likelihood;
  }
  return sum / total;
}

}  // namespace shoal
