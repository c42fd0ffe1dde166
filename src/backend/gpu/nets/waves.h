#pragma once

#include <functional>
#include <optional>
#include <tuple>

#include "backend/gpu/nets/pacer.h"
#include "backend/gpu/nets/requests.h"
#include "backend/gpu/nets/runner.h"

namespace shoal {

/// Cuts requests' rows into parts, and runs those in waves that fit the time and memory of a
/// launch.
class Waves {
 public:
  Waves(Stores& stores, const Architecture& arch, Runner& runner);

  void score(std::span<Scoring* const> requests);
  /// They all have the same dropout, and room for their totals. `movable` is 0 for held weights.
  void differentiate(std::span<const Differentiation* const> requests, const float* movable);

  /// The floats of Differentiation::total.
  [[nodiscard]] static Index total_floats(const Architecture& arch);

 private:
  /// A source, a first position, the rows, the terms' bptt and whether they are serial and carry.
  using Question = std::tuple<const RowSource*, Index, Index, Index, bool, bool>;

  /// Runner::cut(). Nets that ask for the same in turn share the answer, and so its routes.
  const std::vector<Cut>& cut(const Feed& feed, Index first, Index rows, const Route::Terms& terms);
  /// Whether a part, with so many floats of results, must wait for the next wave.
  [[nodiscard]] bool is_full(const Pacer& pacer, const Cut& cut, Index results) const;
  void add(const order::Part& part, const Cut& cut, const Journey& journey);
  /// `launch` must wait for its work.
  void run(Pacer& pacer, float dropout, const std::function<void(const Wave&)>& launch);

  Stores& stores_;
  const Architecture& arch_;
  Runner& runner_;
  Pacer scoring_pace_;
  Pacer gradient_pace_;
  std::vector<order::Part> parts_;
  std::vector<Journey> journeys_;
  Index rows_ = 0;    ///< The most that one of them has,
  Index length_ = 0;  ///< and the same of Cut::length().
  Index all_lengths_ = 0;
  std::optional<Question> asked_;
  std::vector<Cut> cuts_;
};

/// The rows of a first launch, at a speed that any GPU has.
Pacer first_pace(const Stores& stores, Index work_per_row);

}  // namespace shoal
