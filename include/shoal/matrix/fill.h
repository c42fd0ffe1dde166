#pragma once

#include <cstdint>

#include "shoal/error.h"

namespace shoal {

/// What a new Mat or Cube holds: one of those in namespace `fill`.
struct Fill {
  enum class Kind { none, value, eye, randu, randn };
  Kind kind = Kind::value;
  double value = 0;
};

namespace fill {

inline constexpr Fill none{Fill::Kind::none};
inline constexpr Fill zeros{Fill::Kind::value, 0};
inline constexpr Fill ones{Fill::Kind::value, 1};
inline constexpr Fill eye{Fill::Kind::eye};
inline constexpr Fill randu{Fill::Kind::randu};  ///< Uniform in (0, 1).
inline constexpr Fill randn{Fill::Kind::randn};  ///< Normal, with mean 0 and deviation 1.
constexpr Fill value(double x) {
  return {Fill::Kind::value, x};
}

}  // namespace fill

/// Restarts the random fills of the whole process, which begin at seed 0. A seed gives the same
/// numbers on every device: randu's exactly, and randn's but for rounding.
SHOAL_API void set_seed(std::uint64_t seed);

}  // namespace shoal
