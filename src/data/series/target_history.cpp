#include "data/series/target_history.h"

#include <algorithm>
#include <cmath>

namespace shoal {

TargetHistory::TargetHistory(const Series& series, Index target, Index season)
    : series_(series),
      target_(target),
      season_(season),
      start_(series.history),
      first_negative_(series.history),
      first_change_(series.history),
      filled_(series.history) {
  for (Index step = 0; step < series.history; ++step) {
    const double value = truth(step);
    if (!std::isnan(value)) start_ = std::min(start_, step);
    filled_[step] = std::isnan(value) && step > start_ ? seasonal_naive(step, 0) : value;
    if (value < 0) first_negative_ = std::min(first_negative_, step);
    if (step > start_ && filled_[step] != filled_[start_])
      first_change_ = std::min(first_change_, step);
  }
}

double TargetHistory::mean_change(const PointTransform& warp, Index lag, Index from,
                                  Index to) const {
  double sum = 0;
  double count = 0;
  for (Index step = std::max(from, start_) + lag; step < to; ++step) {
    const double change =
        std::abs(warp.apply(counted_truth(step)) - warp.apply(counted_truth(step - lag)));
    if (std::isnan(change)) continue;
    sum += change;
    ++count;
  }
  return count > 0 ? sum / count : 0;
}

double TargetHistory::error_scale(Index origin) const {
  for (const Index lag : {season_, Index{1}}) {
    if (const double change = mean_change({}, lag, 0, origin); change > 0) return change;
  }
  return naive(origin) != 0 ? std::abs(naive(origin)) : 1;
}

}  // namespace shoal
