#pragma once

#include <functional>
#include <optional>
#include <tuple>

#include "backend/gpu/nets/launch_budget.h"
#include "backend/gpu/nets/requests.h"
#include "backend/gpu/nets/runner.h"

namespace shoal {

/// Splits requests' rows into parts, and launches as many at once as time and memory allow.
class PartLauncher {
 public:
  PartLauncher(Stores& stores, const Architecture& arch, Runner& runner);

  void score(std::span<ScoreRequest* const> requests);
  /// They all have the same dropout, and room for their totals. `movable` is 0 for held weights.
  void differentiate(std::span<const GradientRequest* const> requests, const float* movable);
  /// The same for a batch after another, with one wait for all. `queue_all` calls queue_gradients()
  /// for each, with requests in the places of these, of which the last may be left out, and
  /// then waits.
  void differentiate(std::span<const GradientRequest* const> requests,
                     const std::function<void()>& queue_all);
  void queue_gradients(std::span<const GradientRequest* const> requests, const float* movable);

  /// The floats of GradientRequest::total.
  [[nodiscard]] static Index total_floats(const Architecture& arch);

 private:
  /// The arguments of split(): source, first, rows, and the terms' bptt, serial and carries.
  using SplitKey = std::tuple<const RowSource*, Index, Index, Index, bool, bool>;

  /// Runner::split(), or split_scored() unless they are `trained`. Nets that ask for the same in
  /// turn share the answer, and so its routes.
  const std::vector<RowSlice>& split(const Sampler& sampler, Index first, Index rows,
                                     const Route::Terms* trained);
  /// Whether a part, with so many floats of results, must wait for the next batch.
  [[nodiscard]] bool is_full(const LaunchBudget& budget, const RowSlice& slice,
                             Index results) const;
  void add(const order::Part& part, const RowSlice& slice, const StepPart& step_part);
  /// Hands the parts that were added to `launch`. Returns their work, in a budget's terms.
  Index run(float dropout, const std::function<void(const LaunchBatch&)>& launch);

  Stores& stores_;
  const Architecture& arch_;
  Runner& runner_;
  LaunchBudget score_budget_;
  LaunchBudget gradient_budget_;
  std::vector<order::Part> launched_;
  std::vector<order::Part> parts_;
  std::vector<StepPart> step_parts_;
  Index rows_ = 0;    ///< The most that one of them has,
  Index length_ = 0;  ///< and the same of RowSlice::length().
  Index all_lengths_ = 0;
  Index queued_work_ = 0;  ///< Of gradients, since the last wait.
  std::optional<SplitKey> asked_;
  std::vector<RowSlice> slices_;
};

/// The rows of a first launch, at a speed that any GPU has.
LaunchBudget first_budget(const Stores& stores, Index work_per_row);

}  // namespace shoal
