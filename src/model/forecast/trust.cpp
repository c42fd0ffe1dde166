#include "model/forecast/trust.h"

#include <algorithm>
#include <cmath>

#include "model/forecast/series_score.h"

namespace shoal {

TrustEvidence::TrustEvidence(Forecaster forecaster, Index boundary, Index most) {
  const Index end = forecaster.past().series().history;
  if (!forecaster.serves(boundary) || boundary >= end) return;
  for (std::size_t i = 0; i < kShares.size(); ++i) {
    forecaster.set_trust(kShares[i]);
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
