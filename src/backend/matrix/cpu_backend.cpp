#include <algorithm>
#include <array>
#include <vector>

#include "backend/matrix/backend.h"
#include "backend/matrix/block_evaluator.h"
#include "backend/matrix/cpu_memory.h"
#include "backend/matrix/tiny_kernels.h"
#include "base/fail.h"
#include "base/random.h"
#include "base/thread_pool.h"

namespace shoal::detail {
namespace {

template <class T>
class CpuBackend final : public Backend {
  using Block = typename BlockEvaluator<T>::Block;

 public:
  CpuBackend() : Backend("cpu", sizeof(T) == 4 ? Element::float32 : Element::float64) {}

  [[nodiscard]] Allocation allocate(Index count) const override {
    const Allocation made = allocate_on_cpu(count * sizeof(T));
    if (made.data == nullptr) refuse_allocation(count);
    return made;
  }

  void map(const Array& x, const Strided& out) const override {
    const CpuKernels<T>& kernels = CpuKernels<T>::best();
    if (x.is_flat && out.is_packed(x.rows(), x.cols()))
      return kernels.map(x.operands, x.n_operands, static_cast<T*>(out.data), x.count());
    map_strided(kernels, x, out);
  }

  void fold(Fold fold, const Array& x, ReduceTo to, double divisor, void* totals) const override {
    const bool each_row = to == ReduceTo::rows;
    const Index length = each_row ? x.cols() : x.rows();
    if (x.host == nullptr || length >= kShortestVectorFold || x.count() > 64)
      return fold_blocks(fold, x, each_row, divisor, totals);
    const Strided& at = x.place();
    fold_tiny(fold,
              {at.data, each_row ? at.col_step : at.row_step, each_row ? at.row_step : at.col_step},
              length, each_row ? x.rows() : x.cols(), divisor, static_cast<T*>(totals));
  }

  [[nodiscard]] double fold_all(Fold fold, const Array& x, double divisor) const override {
    const CpuKernels<T>& kernels = CpuKernels<T>::best();
    BlockEvaluator<T> runner(kernels, x);
    if (x.count() < kShortestSplitSum) {
      const T* values = runner.evaluate({0, 0, x.rows(), x.cols()});
      T total = 0;
      fold_tiny(fold, {const_cast<T*>(values), 1}, x.count(), 1, divisor, &total);
      return total;
    }
    double total = start_of(fold);
    runner.for_each_block(false, [&](const Block& block) {
      kernels.fold(fold, false, runner.evaluate(block), block.rows * block.cols, 1, &total);
    });
    return over(total, divisor);
  }

  static double sum(const T* values, Index count) {
    double total = 0;
    CpuKernels<T>::best().fold(Fold::sum, false, values, count, 1, &total);
    return total;
  }

  void multiply(const Multiplication& args) const override {
    const CpuKernels<T>& kernels = CpuKernels<T>::best();
    if (args.rows == 1 && args.cols > 1)
      return multiply(
          {args.cols, 1, args.depth, args.b.transposed(), args.a.transposed(), args.out});
    // Longer sums, and more columns, repay the kernels that pack or unroll.
    const bool is_small = args.cols == 1 ? args.a.row_step == 1 && args.rows * args.depth <= 256
                                         : args.rows * args.depth <= kMostSmallFactor &&
                                               args.depth <= 256 && args.cols <= 64;
    if (is_small) return kernels.multiply_small(args);
    multiply_large(kernels, args);
  }

  void uniform(std::uint64_t key, Index count, void* out) const override {
    constexpr Index kEach = 16 / sizeof(T);
    for (Index first = 0; first < count; first += kEach) {
      const auto bits = random_bits(key, Draw::matrix, first / kEach);
      for (Index i = 0; i < std::min(kEach, count - first); ++i) {
        T& value = static_cast<T*>(out)[first + i];
        if constexpr (kEach == 4) {
          value = (static_cast<T>(bits[i] >> 9) + 0.5F) * 0x1p-23F;
        } else {
          const Index whole = Index{bits[2 * i]} << 20 | bits[2 * i + 1] >> 12;
          value = (static_cast<T>(whole) + 0.5) * 0x1p-52;
        }
      }
    }
  }

 private:
  [[noreturn, gnu::noinline]] static void refuse_allocation(Index count) {
    fail("cannot allocate {:.3g} GB on the cpu for a matrix of {} elements",
         static_cast<double>(count) * sizeof(T) / 1e9, count);
  }

  [[gnu::noinline]] static void fold_blocks(Fold fold, const Array& x, bool each_row,
                                            double divisor, void* totals) {
    const CpuKernels<T>& kernels = CpuKernels<T>::best();
    const Index count = each_row ? x.rows() : x.cols();
    std::array<double, 256> few;
    std::vector<double> many;
    if (count > std::ssize(few)) many.resize(count);
    double* const wide = many.empty() ? few.data() : many.data();
    std::fill_n(wide, count, start_of(fold));
    BlockEvaluator<T> runner(kernels, x);
    runner.for_each_block(false, [&](const Block& block) {
      kernels.fold(fold, each_row, runner.evaluate(block), block.rows, block.cols,
                   wide + (each_row ? block.row : block.col));
    });
    std::transform(wide, wide + count, static_cast<T*>(totals),
                   [&](double total) { return over(total, divisor); });
  }

  static T over(double total, double divisor) {
    return static_cast<T>(divisor == 1 ? total : total / divisor);
  }

  [[gnu::noinline]] static void map_strided(const CpuKernels<T>& kernels, const Array& x,
                                            const Strided& out) {
    constexpr Index kTile = 4096 / sizeof(T);
    if (x.n_steps == 1) {
      const Strided& from = x.place();
      auto value = static_cast<T>(from.value);
      if (from.is_constant()) return kernels.copy({&value}, out, x.rows(), x.cols());
      if (from.data != nullptr &&
          (x.count() <= kTile || !(from.is_crosswise() || out.is_crosswise())))
        return kernels.copy(from, out, x.rows(), x.cols());
    }
    map_blocks(kernels, x, out);
  }

  [[gnu::noinline]] static void map_blocks(const CpuKernels<T>& kernels, const Array& x,
                                           const Strided& whole) {
    BlockEvaluator<T> runner(kernels, x);
    runner.for_each_block(whole.is_crosswise(), [&](const Block& block) {
      const Strided out = whole.from(block.row, block.col, sizeof(T));
      T* wish = out.is_packed(block.rows, block.cols) ? static_cast<T*>(out.data) : nullptr;
      const T* values = runner.evaluate(block, wish);
      if (values != wish)
        kernels.copy({const_cast<T*>(values), 1, block.rows}, out, block.rows, block.cols);
    });
  }

  [[gnu::noinline]] static void multiply_large(const CpuKernels<T>& kernels,
                                               const Multiplication& args) {
    if (args.cols == 1 && (args.a.row_step == 1 || args.a.col_step == 1)) {
      if (args.b.row_step == 1) return kernels.multiply_vector(args);
      std::vector<T> column(args.depth);
      Multiplication packed = args;
      packed.b = {column.data(), 1};
      kernels.copy(args.b, packed.b, args.depth, 1);
      return kernels.multiply_vector(packed);
    }

    // About a millisecond's work, which repays starting a thread.
    constexpr Index kWorkOfThread = 1 << 25;
    const Index shares = args.rows * args.cols / ceil_div(kWorkOfThread, args.depth);
    if (shares < 2) return kernels.multiply(args);

    static const int cores = usable_cores();
    const bool by_rows = args.rows > args.cols;
    const Index length = by_rows ? args.rows : args.cols;
    const Index share =
        round_up(ceil_div(length, std::min<Index>(shares, cores)), by_rows ? 64 : 6);
    const Index parts = ceil_div(length, share);
    ThreadPool pool(static_cast<int>(parts));
    pool.for_each(parts, [&](Index index) {
      const Index row = by_rows ? index * share : 0;
      const Index col = by_rows ? 0 : index * share;
      Multiplication part = args;
      (by_rows ? part.rows : part.cols) = std::min(share, length - index * share);
      part.a = args.a.from(row, 0, sizeof(T));
      part.b = args.b.from(0, col, sizeof(T));
      part.out = args.out.from(row, col, sizeof(T));
      kernels.multiply(part);
    });
  }
};

}  // namespace

double sum_of(const float* values, Index count) {
  return CpuBackend<float>::sum(values, count);
}

double sum_of(const double* values, Index count) {
  return CpuBackend<double>::sum(values, count);
}

const Backend& cpu_backend(Element element) noexcept {
  // Never destroyed, for the sake of static matrices.
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): making an empty Mat must not throw.
  static const std::array<const Backend*, 2> all{new CpuBackend<float>, new CpuBackend<double>};
  return *all[static_cast<int>(element)];
}

}  // namespace shoal::detail
