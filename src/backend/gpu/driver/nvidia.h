#pragma once

#include "base/index.h"

namespace shoal {

/// Float32 operations a second of an NVIDIA card with a compute capability such as 86.
constexpr double nvidia_peak_rate(int capability, Index multiprocessors, double hertz) {
  const bool narrow = capability == 60 || (capability >= 70 && capability <= 80);
  const int lanes = capability < 50 ? 192 : narrow ? 64 : 128;
  return 2.0 * lanes * static_cast<double>(multiprocessors) * hertz;
}

}  // namespace shoal
