#pragma once

#include "nn/cell.h"

namespace shoal {

/// One step of a few sequences. Vectors run along the units, and each gate,
/// state and saved value is padded to `width` floats.
struct CellStep {
  Index seqs = 0;
  Index units = 0;
  Index width = 0;
  /// Each sequence's sums from the inputs and from the outputs before, or the gradients by those.
  /// On the way back they are one array, but for a GRU.
  float* in = nullptr;
  float* loop = nullptr;
  Index sums_stride = 0;
  const float* biases = nullptr;     ///< Still to be added to `in`.
  const float* late_bias = nullptr;  ///< Of the sum that a GRU's reset gate multiplies.
  float* state = nullptr;            ///< Or the gradient by it.
  float* gains = nullptr;            ///< If set, multiplied by what the step keeps.
  float* const* saved = nullptr;     ///< Forward, none are kept if it is null.
  /// Unpadded: where the outputs go, or the loss's own gradient by them, if there is any.
  float* const* outputs = nullptr;
  const float* before = nullptr;  ///< On the way back: the outputs of the step before.
  Index before_stride = 0;
};

/// A cell's formula in the best instruction set that this CPU has.
struct CellKernels {
  static CellKernels of(Cell cell);

  Index vector;  ///< The floats in one.
  void (*forward)(const CellStep&);
  void (*backward)(const CellStep&);
};

}  // namespace shoal
