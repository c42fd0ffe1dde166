#pragma once

#include <cmath>
#include <cstdint>

namespace shoal {

/// IEEE 754's 16-bit float.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 0   ? std::ldexp(fraction, -24)
                        : exponent < 31 ? std::ldexp(1024 + fraction, exponent - 25)
                        : fraction == 0 ? HUGE_VAL
                                        : NAN;
    return bits >> 15 != 0 ? -size : size;
  }
};

}  // namespace shoal
