// Highway includes this file again for each instruction set.

#include <algorithm>
#include <cmath>

#include "backend/cpu/cpu_ops.h"
#include "base/prefetch.h"
#include "base/thread_pool.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/cpu_lattice.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/cpu/ctc_paths-inl.h"
#include "backend/cpu/ctc_softmax-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace shoal::HWY_NAMESPACE {

/// One item's loss and gradient, with its paths summed in F.
template <class T, class F>
double ctc_loss_in(const CtcBatch<T>& batch, const CtcItem& item, bool streams,
                   CtcWorkspace& work) {
  const T* const scores = batch.scores + item.first;
  CtcPaths<F> paths(work, item.labels, batch.blank, item.steps, batch.gradient != nullptr);
  const double sum = paths.forward(scores, batch.stride);
  const bool goes_back = batch.gradient != nullptr && std::isfinite(sum);
  if (goes_back) paths.backward();

  const std::span<const Label> classes = work.classes;
  if (!batch.from_logits) {
    for (Index step = 0; step < item.steps && goes_back; ++step) {
      T* const gradient = batch.gradient + item.first + step * batch.stride;
      std::fill_n(gradient, batch.classes, 0);
      for (Index slot = 0; slot < std::ssize(classes); ++slot)
        gradient[classes[slot]] -= static_cast<T>(item.scale * paths.shares(step)[slot]);
    }
    double loss = -sum;
    for (Index step = 0; step < item.steps && std::isfinite(sum); ++step) loss -= paths.shift(step);
    return loss;
  }
  CtcSoftmax<T> softmax(work, batch.classes);
  for (Index step = 0; step < item.steps; ++step) {
    softmax.take(scores + step * batch.stride,
                 scores + std::min(step + 1, item.steps - 1) * batch.stride, paths.shift(step));
    if (!goes_back) continue;
    const F* const shares = paths.shares(step);
    for (Index slot = 0; slot < std::ssize(classes); ++slot)
      softmax.subtract(classes[slot], static_cast<T>(shares[slot]));
    softmax.write(item.scale, streams, batch.gradient + item.first + step * batch.stride);
  }
  if (streams) hwy::FlushStream();
  const double loss = softmax.logarithm() - sum;
  return loss < 0 ? 0 : loss;
}

template <class T>
double ctc_loss(const CtcBatch<T>& batch, const CtcItem& item, bool streams, CtcWorkspace& work) {
  double loss = item.labels.empty() ? 0 : HUGE_VAL;
  if (item.steps > 0 && item.steps >= least_steps(item.labels)) {
    loss = HUGE_VAL;
    // A float's powers are exact for so many steps, and for a loss of up to some millions.
    constexpr Index kMostSteps = 1 << 20;
    if constexpr (sizeof(T) == sizeof(float)) {
      if (item.steps <= kMostSteps) loss = ctc_loss_in<T, float>(batch, item, streams, work);
    }
    if (std::isinf(loss)) loss = ctc_loss_in<T, double>(batch, item, streams, work);
    if (loss > kMostLoss<T>) loss = HUGE_VAL;
  }
  for (Index step = 0; step < item.steps && batch.gradient != nullptr && !std::isfinite(loss);
       ++step)
    std::fill_n(batch.gradient + item.first + step * batch.stride, batch.classes, 0);
  return loss;
}

class CpuLattice final : public CtcLattice {
 public:
  explicit CpuLattice(ThreadPool* pool) : pool_(pool), work_(pool != nullptr ? pool->size() : 1) {}

  void run(const CtcBatch<float>& batch, std::span<double> losses) override {
    run_items(batch, losses);
  }
  void run(const CtcBatch<double>& batch, std::span<double> losses) override {
    run_items(batch, losses);
  }

  void add(const CtcBatch<float>& batch, std::span<double> sums) override {
    losses_.resize(batch.items.size());
    run(batch, losses_);
    for (std::size_t i = 0; i < losses_.size(); ++i)
      sums[batch.items[i].net] += batch.items[i].weight * losses_[i];
  }

 private:
  template <class T>
  void run_items(const CtcBatch<T>& batch, std::span<double> losses) {
    Index steps = 0;
    Index work = 0;
    for (const CtcItem& item : batch.items) {
      steps += item.steps;
      work += item.steps * (batch.classes + 4 * std::ssize(item.labels) + 100);
    }
    // A gradient that no cache could hold is written without being read first.
    constexpr Index kCachedBytes = Index{1} << 24;
    constexpr Index kLongRow = 256;
    const bool streams =
        batch.classes >= kLongRow && steps * batch.classes * Index{sizeof(T)} > kCachedBytes;
    constexpr Index kWorthSharing = Index{1} << 17;
    const bool shares = pool_ != nullptr && work >= kWorthSharing;
    const auto run_item = [&](Index i) HWY_ATTR {
      losses[i] = ctc_loss(batch, batch.items[i], streams, work_[shares ? pool_->worker() : 0]);
    };
    if (shares) return pool_->for_each(std::ssize(batch.items), run_item);
    for (Index i = 0; i < std::ssize(batch.items); ++i) run_item(i);
  }

  ThreadPool* pool_;
  std::vector<CtcWorkspace> work_;  ///< One for each thread.
  std::vector<double> losses_;
};

std::unique_ptr<CtcLattice> target_lattice(ThreadPool* pool) {
  return std::make_unique<CpuLattice>(pool);
}

}  // namespace shoal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shoal {

HWY_EXPORT(target_lattice);

std::unique_ptr<CtcLattice> CpuOps::lattice(ThreadPool* pool) const {
  return HWY_DYNAMIC_DISPATCH(target_lattice)(pool);
}

}  // namespace shoal
#endif
