#pragma once

#include <memory>
#include <optional>

#include "backend/gpu/gpu_ops.h"
#include "base/thread_pool.h"
#include "nn/ops/ctc.h"

namespace shoal::detail {

/// The threads and the lattice for one call. Since a call can take less time than starting a
/// thread, they are kept for later ones.
class CtcEngine {
 public:
  /// One that was kept, or else a new one. `gpu` is null for the CPU, where 0 threads are one for
  /// each usable core, and that is the most. The caller must be in FloatMode.
  static std::unique_ptr<CtcEngine> take(const std::shared_ptr<Gpu>& gpu, int threads);
  /// Only the latest few stay.
  static void keep(std::unique_ptr<CtcEngine> engine);

  CtcEngine(const std::shared_ptr<Gpu>& gpu, int threads);

  ThreadPool& pool() { return pool_; }
  CtcLattice& lattice();
  void free_lattice() { lattice_.reset(); }

 private:
  const Gpu* gpu_;
  ThreadPool pool_;
  std::optional<GpuOps> gpu_ops_;
  std::unique_ptr<CtcLattice> lattice_;
};

}  // namespace shoal::detail
