#include "model/forecast/quantile_level.h"

#include <cmath>
#include <numbers>

namespace shoal {

double normal_share(double z) {
  return std::erfc(-z / std::numbers::sqrt2) / 2;
}

QuantileLevel::QuantileLevel(double share) : share(share), z(0) {
  for (int halving = 0; halving < 56; ++halving)
    z += std::ldexp(normal_share(z) < share ? 20 : -20, -halving);
}

}  // namespace shoal
