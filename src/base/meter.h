#pragma once

#include <atomic>

#include "base/index.h"

namespace shoal {

/// What working threads share with the one that watches them.
struct Meter {
  std::atomic<Index> done{0};   ///< In the stage's own unit.
  std::atomic<Index> total{0};  ///< 0 if unknown.
  std::atomic<Index> rows{0};   ///< Read, or trained on.
  std::atomic<Index> nets_done{0};
  std::atomic<Index> epoch{0};    ///< Of the net that last ended one,
  std::atomic<double> loss{0};    ///< and its loss.
  std::atomic<bool> stop{false};  ///< Set by the watcher.
};

}  // namespace shoal
