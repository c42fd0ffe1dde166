#pragma once

#include "backend/gpu/nets/waves.h"

namespace shoal {

/// Takes nets' training steps. A work-group takes many steps of a net whose batches are small and
/// that fits its memory. Any other net takes one step, whose rows are split into parts.
class Stints {
 public:
  /// The largest batch that one work-group takes.
  static constexpr Index kMostRows = 256;

  Stints(Stores& stores, const Architecture& arch, Runner& runner, Waves& waves)
      : stores_(stores),
        arch_(arch),
        runner_(runner),
        waves_(waves),
        pace_(first_pace(stores, arch.training_work())) {}

  /// They all have the same dropout. `movable` is 0 for held weights.
  void take(std::span<Stepping* const> requests, const float* movable);

 private:
  struct Launch;

  void take_on_chip(std::span<Stepping* const> requests, const float* movable);
  void take_in_parts(std::span<Stepping* const> requests, const float* movable);

  Stores& stores_;
  const Architecture& arch_;
  Runner& runner_;
  Waves& waves_;
  Pacer pace_;
};

}  // namespace shoal
