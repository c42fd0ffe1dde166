#pragma once

#include <optional>
#include <vector>

#include "backend/precision.h"
#include "nn/architecture.h"

namespace shoal {

/// Where a fused kernel keeps everything in local memory. Places are in floats.
struct FusedLayout {
  static constexpr Index kNowhere = -1;

  /// A layer, or the skip.
  struct Stage {
    LayerConfig layer;
    bool has_bias;
    Index in;
    Index out;
    Index derivatives;
    Index delta = out;
    Index matrix = 0;  ///< Its start among the weights,
    Index end = 0;     ///< and its end.
    Index pitch = 0;   ///< The floats in a row of the matrix, or for tensor cores the blocks.
    Index warps_down = 0;
  };

  /// The one with the longest tile that fits, if any does.
  static std::optional<FusedLayout> fit(const Architecture& arch, Index local_bytes,
                                        TensorCores cores);

  [[nodiscard]] Index bytes() const { return 4 * floats; }
  [[nodiscard]] Index padded() const { return stages.back().end; }

  Index tile;   ///< The rows that it takes at a time,
  Index pitch;  ///< and the floats of a unit.
  Index threads;
  TensorCores cores;
  std::vector<Stage> stages;
  Index part = 0;
  Index shares = 0;
  Index weights = 0;
  Index drawn = 0;  ///< What only training needs starts here.
  Index gradient = kNowhere;
  Index zeros = kNowhere;
  Index ones = kNowhere;
  Index floats = 0;

 private:
  FusedLayout(const Architecture& arch, Index tile, Index threads, TensorCores cores);
  Index take(Index count);
  void shape_matrix(Stage& stage) const;
};

}  // namespace shoal
