#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "backend/matrix/ctc_check.h"
#include "backend/matrix/ctc_engine.h"
#include "backend/matrix/storage.h"
#include "shoal/ctc.h"

namespace shoal {
namespace detail {
namespace {

/// A lattice that has had more steps x states in one item, or in all, gives its memory back.
constexpr double kMostKeptOfItem = 0x1p23;
constexpr double kMostKeptOfBatch = 0x1p27;

bool is_worth_keeping(std::span<const CtcItem> items) {
  double all = 0;
  for (const CtcItem& item : items) {
    const double cells =
        static_cast<double>(item.steps) * static_cast<double>(2 * item.labels.size() + 1);
    if (cells > kMostKeptOfItem) return false;
    all += cells;
  }
  return all <= kMostKeptOfBatch;
}

/// Of two packed cubes of one size.
bool share_memory(const Array& a, const Array& b) {
  const auto start = [](const Array& x) { return reinterpret_cast<std::intptr_t>(x.place().data); };
  return std::abs(start(a) - start(b)) < a.count() * a.backend->width();
}

/// Zeroes what a lattice will not write: each item's steps from its `used` on.
template <class T>
void clear_padding(const Array& gradient, const std::vector<Index>& used, ThreadPool& pool) {
  if (gradient.count() == 0) return;
  const Size& size = gradient.size;
  const Index shortest = std::ranges::min(used);
  const Index stride = size.rows * size.cols;
  const Index steps = size.slices - shortest;
  if (steps == 0) return;
  T* const start = static_cast<T*>(gradient.place().data) + shortest * stride;
  if (const auto& gpu = gradient.backend->gpu())
    return gpu->zero(start, steps * stride * Index{sizeof(T)});

  const Index share = ceil_div(1 << 18, stride);  // In steps; less would not repay a thread.
  pool.for_each(ceil_div(steps, share), [&](Index part) {
    for (Index step = part * share; step < std::min(steps, (part + 1) * share); ++step) {
      for (Index item = 0; item < size.cols; ++item) {
        if (shortest + step >= used[item])
          std::fill_n(start + step * stride + item * size.rows, size.rows, T{0});
      }
    }
  });
}

template <class T>
CtcLosses losses_of(Array scores, const std::vector<CtcTarget>& targets, Cube<T>* gradient,
                    const CtcOptions& options) {
  const FloatMode mode;
  const Size size = scores.size;
  CtcCheck check(size, options, std::ssize(targets), "targets");
  std::vector<CtcItem> items;
  items.reserve(size.cols);
  std::vector<Index> used(size.cols);
  for (Index item = 0; item < size.cols; ++item) {
    if (check.admits(item, targets[item])) used[item] = check.steps_of(targets[item]);
    if (used[item] > 0) items.push_back({item * size.rows, used[item], targets[item].labels});
  }
  static_cast<void>(check.problems());  // What is to be thrown comes before `gradient` changes.

  if (!scores.is_packed()) scores = copy(scores);
  auto engine = CtcEngine::take(scores.backend->gpu(), options.threads);
  T* out = nullptr;
  if (gradient != nullptr) {
    const Array& own = Access::array(*gradient);
    if (own.backend != scores.backend) {
      *gradient = owner<CubeExpr<T>>(allocate(*scores.backend, size));
    } else if (own.size != size) {
      gradient->set_size(size.rows, size.cols, size.slices);
    }
    if (share_memory(scores, own)) scores = copy(scores);
    clear_padding<T>(own, used, engine->pool());
    out = static_cast<T*>(own.place().data);
  }
  std::vector<double> losses(items.size());
  if (!items.empty()) {
    engine->lattice().run(
        CtcBatch<T>{static_cast<const T*>(scores.place().data), size.rows, size.rows * size.cols,
                    options.blank, options.scores == CtcScores::logits, items, out},
        losses);
  }
  if (!is_worth_keeping(items)) engine->free_lattice();
  CtcEngine::keep(std::move(engine));

  std::vector<double> all(size.cols);
  for (Index item = 0, next = 0; item < size.cols; ++item)
    all[item] = used[item] > 0 ? losses[next++] : 0;
  return check.result(std::move(all));
}

}  // namespace
}  // namespace detail

template <class T>
CtcLosses ctc_loss(const CubeExpr<T>& scores, const std::vector<CtcTarget>& targets,
                   const CtcOptions& options) {
  return detail::losses_of<T>(detail::Access::array(scores), targets, nullptr, options);
}

template <class T>
CtcLosses ctc_loss(const CubeExpr<T>& scores, const std::vector<CtcTarget>& targets,
                   Cube<T>& gradient, const CtcOptions& options) {
  return detail::losses_of(detail::Access::array(scores), targets, &gradient, options);
}

template CtcLosses ctc_loss(const CubeExpr<float>&, const std::vector<CtcTarget>&,
                            const CtcOptions&);
template CtcLosses ctc_loss(const CubeExpr<double>&, const std::vector<CtcTarget>&,
                            const CtcOptions&);
template CtcLosses ctc_loss(const CubeExpr<float>&, const std::vector<CtcTarget>&, fcube&,
                            const CtcOptions&);
template CtcLosses ctc_loss(const CubeExpr<double>&, const std::vector<CtcTarget>&, cube&,
                            const CtcOptions&);

}  // namespace shoal
