#pragma once

#include <memory>

#include "nn/layers/layer.h"
#include "nn/ops/route.h"

namespace shoal {

/// What all stages need to know about one pass of some routes through a net that reads steps.
struct StepContext {
  Pass pass;  ///< Its rows are the most that one net has.
  /// One step for each net, of Architecture::carried() units, if the routes carry.
  StepTile carry{};
  std::span<ChunkStats> stats{};  ///< If not empty, one for each net to add to.
  bool same_weights = false;      ///< As in the pass before.
};

/// Turns steps into other steps, or into a step for each row.
class Stage {
 public:
  virtual ~Stage() = default;

  /// For the passes that follow: one route for each net, or one for all. `steps` is the longest's.
  virtual void load(std::span<const Route> routes, Index steps) = 0;

  /// Returns steps that stay as they are until its next call, and may be `in`.
  virtual StepTile forward(const StepContext& ctx, const StepTile& in) = 0;

  /// Follows forward(). Takes the loss's gradient by its output. Returns that by its input if
  /// `to_inputs`, with zeros beyond a net's own steps.
  virtual StepTile backward(const StepContext& ctx, const StepTile& delta, bool to_inputs) = 0;
};

// pick_stages.cpp has the stages that only move steps about.

/// Lays the steps that a convolution's taps see side by side. The latest inputs of a series begin
/// at the unit `carried` of a carry.
std::unique_ptr<Stage> make_tap_stage(const Ops& ops, const LayerConfig& convolution,
                                      Index carried);

/// Gives each row its own step of `units` units. The last `reversed` of those come from a layer
/// that runs backward, and are taken at its sequence's first step.
std::unique_ptr<Stage> make_row_stage(const Ops& ops, Index units, Index reversed);

}  // namespace shoal
