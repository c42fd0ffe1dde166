#pragma once

#include <memory>
#include <vector>

#include "nn/layers/layer.h"

namespace shoal {

/// The stages that compute an architecture's layers, from the inputs up.
struct Stack {
  std::vector<std::unique_ptr<Layer>> layers;
  Index first_trained = 0;  ///< Those below it have no weights, and must not be run backward.
};

/// How some layers connect to those below them.
struct StackOptions {
  /// Whether all stages run backward, and the first gives the gradient by the inputs.
  bool to_inputs = false;
  Index below = 0;  ///< Layers of the same net.
};

Stack make_stack(const Architecture& arch, TileStore& tiles, StackOptions options);

}  // namespace shoal
