#pragma once

#include <span>

#include "backend/gpu/gpu_lattice.h"

namespace shoal {

/// The CTC loss within a host program that uses CUDA itself: in its context, on its stream and in
/// its memory. What is built for a context is kept for later calls. Any thread may call it.
struct GuestLattice {
  struct Place {
    void* stream = nullptr;
    void* workspace = nullptr;  ///< Of most_bytes().
    Index steps = 0;            ///< Each item's gradient gets zeros from its end up to so many.
  };

  [[nodiscard]] static double most_bytes(const GpuLattice::Bounds& bounds);

  /// As CtcLattice::run(). It waits for that stream alone.
  template <class T>
  static void run(const Place& place, const CtcBatch<T>& batch, std::span<double> losses);
};

}  // namespace shoal
