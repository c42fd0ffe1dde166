#pragma once

#include <array>

namespace shoal {

/// A quantile's level.
struct QuantileLevel {
  explicit QuantileLevel(double share);

  double share;
  double z;  ///< The same quantile of a standard normal.
};

/// The limits of the 80% interval.
inline std::array<QuantileLevel, 2> usual_band() {
  static const std::array kBand{QuantileLevel(0.1), QuantileLevel(0.9)};
  return kBand;
}

/// The share of a standard normal that lies below `z`.
double normal_share(double z);

}  // namespace shoal
