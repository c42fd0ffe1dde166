#pragma once

#include <functional>

#include "gpu/nets/pacer.h"
#include "gpu/nets/requests.h"
#include "gpu/nets/runner.h"

namespace shoal {

/// Cuts requests' rows into parts, and runs those in waves that fit the time and memory of a
/// launch.
class Waves {
 public:
  Waves(Stores& stores, const Plan& plan, Runner& runner);

  void score(std::span<Scoring* const> requests);
  /// They all have the same dropout, and room for their totals. `movable` is 0 for held weights.
  void differentiate(std::span<const Differentiation* const> requests, const float* movable);

  /// The floats of Differentiation::total.
  [[nodiscard]] static Index total_floats(const Plan& plan);

 private:
  /// Whether a part of so many rows, with so many floats of results, must wait for the next wave.
  [[nodiscard]] bool is_full(const Pacer& pacer, Index rows, Index results) const;
  void add(const order::Part& part);
  /// `launch` must wait for its work.
  void run(Pacer& pacer, float dropout, const std::function<void(const Wave&)>& launch);

  Stores& stores_;
  const Plan& plan_;
  Runner& runner_;
  Pacer scoring_pace_;
  Pacer gradient_pace_;
  std::vector<order::Part> parts_;
  Index rows_ = 0;
};

/// The rows of a first launch, at a speed that any GPU has.
Pacer first_pace(const Stores& stores, Index work_per_row);

}  // namespace shoal
