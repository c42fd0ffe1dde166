#pragma once

#include <mutex>

#include "base/system.h"

namespace shoal {

/// Locks a mutex that is only ever held for nanoseconds, far less than a trip through the kernel.
/// So it spins for a while before it sleeps.
[[nodiscard]] inline std::unique_lock<std::mutex> spin_lock(std::mutex& mutex) {
  for (int attempt = 0; attempt < 200; ++attempt) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
    for (int pause = 0; pause <= attempt / 16; ++pause) spin_pause();
  }
  return std::unique_lock(mutex);
}

}  // namespace shoal
