#pragma once

#include "base/index.h"

namespace shoal {

/// Counts for the passes, forward or backward, that ran a long sequence in chunks.
struct ChunkStats {
  Index passes = 0;
  Index iterations = 0;  ///< In all of them, with the chunks side by side.
  Index fallbacks = 0;   ///< Passes that did not settle, and were finished in order.
  Index depth = 0;       ///< The steps that had to wait for one another, in all of them.

  ChunkStats& operator+=(const ChunkStats& other) {
    passes += other.passes;
    iterations += other.iterations;
    fallbacks += other.fallbacks;
    depth += other.depth;
    return *this;
  }
};

}  // namespace shoal
