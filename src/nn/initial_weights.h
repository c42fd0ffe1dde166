#pragma once

#include <cstdint>
#include <vector>

#include "nn/architecture.h"

namespace shoal {

/// A `live` in which every input is.
inline std::vector<bool> all_live(const Architecture& arch) {
  return std::vector((arch.reads_steps() ? arch.step_inputs() : 0) + arch.inputs(), true);
}

/// A net's weights before training, as plain data from which every device makes the same floats.
struct InitialWeights {
  /// Weights first .. first+count-1 get `constant` added. Or they are drawn evenly from within
  /// `bound` of zero, by the numbers of the seed's stream from place `draw` on.
  struct Run {
    std::int32_t first;
    std::int32_t count;
    std::int32_t draw;
    float bound;
    float constant;
  };

  /// Random ones, with the variance that suits each layer's activation.
  ///
  /// An input with `live` false is zero on all of the net's rows, such as a category that only
  /// other ids have. Training cannot move its weights, so they start at zero and add no noise
  /// later. With a reach, `live` has a step's inputs and then the row's.
  ///
  /// Gated units start out remembering from one step up to `memory` steps. For a net that reads
  /// steps that should be the usual number of them to a target. 0 stands for a window's length.
  InitialWeights(const Architecture& arch, std::uint64_t seed, const std::vector<bool>& live,
                 Index memory = 0);

  /// Multiplies the weights from `first` on, where a layer or its biases begin.
  void scale_from(Index first, float factor);
  void add(Index first, Index count, float constant);

  [[nodiscard]] std::vector<float> values() const;

  std::uint64_t seed;
  Index size;
  std::vector<Run> runs;  ///< Those that are drawn come first, and do not overlap.
};

inline std::vector<float> initial_weights(const Architecture& arch, std::uint64_t seed,
                                          const std::vector<bool>& live, Index memory = 0) {
  return InitialWeights(arch, seed, live, memory).values();
}

/// The deviation of each of those weights; 0 for one that is held, or whose input is not live.
std::vector<float> weight_scales(const Architecture& arch, const std::vector<bool>& live);

}  // namespace shoal
