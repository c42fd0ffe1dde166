#pragma once

#include <memory>

#include "nn/layers/stage.h"

// The stages that only move steps about.

namespace shoal {

/// Lays the steps that a convolution's taps see side by side. The latest inputs of a series begin
/// at the unit `carried` of a carry.
std::unique_ptr<Stage> make_tap_stage(const Ops& ops, const LayerConfig& convolution,
                                      Index carried);

/// Gives each row its own step of `units` units. The last `reversed` of those come from a layer
/// that runs backward, and are taken at its sequence's first step.
std::unique_ptr<Stage> make_row_stage(const Ops& ops, Index units, Index reversed);

}  // namespace shoal
