#pragma once

#include "base/index.h"

namespace shoal {

/// How the passes over long sequences went that were run in chunks, forward or backward.
struct Sweeps {
  Index passes = 0;
  Index sweeps = 0;     ///< In all of them, with the chunks side by side.
  Index fallbacks = 0;  ///< Passes that did not settle, and were finished in order.
  Index depth = 0;      ///< The steps that had to wait for one another, in all of them.

  Sweeps& operator+=(const Sweeps& other) {
    passes += other.passes;
    sweeps += other.sweeps;
    fallbacks += other.fallbacks;
    depth += other.depth;
    return *this;
  }
};

}  // namespace shoal
