#pragma once

#include <cstdint>
#include <vector>

#include "nn/architecture.h"

namespace shoal {

/// A `live` in which every input is.
inline std::vector<bool> all_live(const Architecture& arch) {
  return std::vector((arch.reads_steps() ? arch.step_inputs() : 0) + arch.inputs(), true);
}

/// Random starting weights, uniform with the variance that suits each layer's activation.
///
/// An input with `live` false is zero on all of the net's rows, such as a category that only other
/// ids have. Training cannot move its weights, so they start at zero and add no noise later. With
/// a reach, `live` has a step's inputs and then the row's.
///
/// Gated units start out remembering from one step up to `memory` steps. For a net that reads
/// steps that should be the usual number of them to a target. 0 stands for a window's length.
std::vector<float> initial_weights(const Architecture& arch, std::uint64_t seed,
                                   const std::vector<bool>& live, Index memory = 0);

/// The deviation of each of those weights; 0 for one that is held, or whose input is not live.
std::vector<float> weight_scales(const Architecture& arch, const std::vector<bool>& live);

}  // namespace shoal
