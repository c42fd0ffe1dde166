#include "matrix/ctc_engine.h"

#include <array>
#include <atomic>

#include "cpu/cpu_ops.h"

namespace shoal::detail {
namespace {

/// It has no lock that a fork could leave held, and no destructor to wait for threads at exit.
std::array<std::atomic<CtcEngine*>, 16> idle_engines{};

}  // namespace

CtcEngine::CtcEngine(const std::shared_ptr<Gpu>& gpu, int threads)
    : gpu_(gpu.get()), pool_(threads, ThreadPool::Life::many_calls) {
  if (gpu) gpu_ops_.emplace(gpu);
}

std::unique_ptr<CtcEngine> CtcEngine::take(const std::shared_ptr<Gpu>& gpu, int threads) {
  static const int cores = usable_cores();
  threads = gpu ? 1 : threads == 0 ? cores : threads;
  for (std::atomic<CtcEngine*>& place : idle_engines) {
    std::unique_ptr<CtcEngine> engine(place.exchange(nullptr));
    if (!engine) continue;
    if (engine->gpu_ == gpu.get() && engine->pool_.size() == threads) return engine;
    keep(std::move(engine));
  }
  return std::make_unique<CtcEngine>(gpu, threads);
}

void CtcEngine::keep(std::unique_ptr<CtcEngine> engine) {
  // Each one pushes the next along, up to a free place or off the end.
  for (auto place = idle_engines.begin(); engine && place != idle_engines.end(); ++place)
    engine.reset(place->exchange(engine.release()));
}

CtcLattice& CtcEngine::lattice() {
  if (!lattice_) lattice_ = gpu_ops_ ? gpu_ops_->lattice(nullptr) : CpuOps::best().lattice(&pool_);
  return *lattice_;
}

}  // namespace shoal::detail
