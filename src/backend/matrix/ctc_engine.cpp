#include "backend/matrix/ctc_engine.h"

#include <algorithm>

#include "backend/cpu/cpu_ops.h"
#include "base/object_pool.h"

namespace shoal::detail {
namespace {

constinit ObjectPool<CtcEngine, 16> idle_engines;

}  // namespace

CtcEngine::CtcEngine(const std::shared_ptr<Gpu>& gpu, int threads)
    : gpu_(gpu.get()), pool_(threads, ThreadPool::Life::many_calls) {
  if (gpu) gpu_ops_.emplace(gpu);
}

std::unique_ptr<CtcEngine> CtcEngine::take(const std::shared_ptr<Gpu>& gpu, int threads) {
  static const int cores = usable_cores();
  threads = gpu ? 1 : threads == 0 ? cores : std::min(threads, cores);
  auto engine = idle_engines.take(
      [&](const CtcEngine& own) { return own.gpu_ == gpu.get() && own.pool_.size() == threads; });
  return engine ? std::move(engine) : std::make_unique<CtcEngine>(gpu, threads);
}

void CtcEngine::keep(std::unique_ptr<CtcEngine> engine) {
  idle_engines.put(std::move(engine));
}

CtcLattice& CtcEngine::lattice() {
  if (!lattice_) lattice_ = gpu_ops_ ? gpu_ops_->lattice(nullptr) : CpuOps::best().lattice(&pool_);
  return *lattice_;
}

}  // namespace shoal::detail
