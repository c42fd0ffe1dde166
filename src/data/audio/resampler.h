#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/index.h"

struct soxr;

namespace shoal {

/// Brings one channel to another rate, piece by piece and with no shift in time. Threads may each
/// have their own.
class Resampler {
 public:
  /// The first one whose rates differ loads libsoxr.
  Resampler(Index from, Index to);

  /// Appends what is ready to `out`. An empty piece ends the sound, and brings out the rest.
  void add(std::span<const float> piece, std::vector<float>& out);

 private:
  std::unique_ptr<soxr, void (*)(soxr*)> state_{nullptr, nullptr};
};

}  // namespace shoal
