#include <algorithm>
#include <new>
#include <vector>

#include "backend/matrix/backend.h"
#include "backend/matrix/block_evaluator.h"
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

  [[nodiscard]] const std::shared_ptr<Gpu>& gpu() const override { return no_gpu_; }

  [[nodiscard]] std::shared_ptr<void> allocate(Index count) const override {
    // Aligned by hand, since an aligned `new` takes several times as long.
    const std::size_t bytes = count * sizeof(T);
    std::size_t room = bytes + kCacheLine;
    try {
      const std::shared_ptr<char[]> block = std::make_shared_for_overwrite<char[]>(room);
      void* start = block.get();
      return {block, std::align(kCacheLine, bytes, start, room)};
    } catch (const std::bad_alloc&) {
      fail("cannot allocate {:.3g} GB on the cpu for a matrix of {} elements",
           static_cast<double>(bytes) / 1e9, count);
    }
  }

  void map(const ElementPass& pass) const override {
    const CpuKernels<T>& kernels = CpuKernels<T>::best();
    if (pass.steps.size() == 1 && !pass.is_crosswise()) {
      const Strided& from = pass.operands[0];
      auto value = static_cast<T>(from.value);
      if (from.is_constant()) return kernels.copy({&value}, pass.out, pass.rows, pass.cols);
      if (from.data != nullptr) return kernels.copy(from, pass.out, pass.rows, pass.cols);
    }
    BlockEvaluator<T> runner(pass);
    runner.for_each_block([&](const Block& block) {
      const Strided out = pass.out.from(block.row, block.col, sizeof(T));
      T* wish = out.is_packed(block.rows, block.cols) ? static_cast<T*>(out.data) : nullptr;
      const T* values = runner.evaluate(block, wish);
      if (values != wish)
        kernels.copy({const_cast<T*>(values), 1, block.rows}, out, block.rows, block.cols);
    });
  }

  void fold(Fold fold, const ElementPass& pass, ReduceTo to, double divisor,
            void* totals) const override {
    const CpuKernels<T>& kernels = CpuKernels<T>::best();
    const Index count = to == ReduceTo::rows ? pass.rows : to == ReduceTo::one ? 1 : pass.cols;
    std::vector<double> wide(count, start_of(fold));
    BlockEvaluator<T> runner(pass);
    runner.for_each_block([&](const Block& block) {
      const T* values = runner.evaluate(block);
      if (to == ReduceTo::one) {
        kernels.fold(fold, false, values, block.rows * block.cols, 1, wide.data());
      } else {
        kernels.fold(fold, to == ReduceTo::rows, values, block.rows, block.cols,
                     &wide[to == ReduceTo::rows ? block.row : block.col]);
      }
    });
    std::ranges::transform(wide, static_cast<T*>(totals),
                           [&](double total) { return static_cast<T>(total / divisor); });
  }

  void multiply(const Multiplication& args) const override {
    const CpuKernels<T>& kernels = CpuKernels<T>::best();
    if (args.rows == 1 && args.cols > 1)
      return multiply(
          {args.cols, 1, args.depth, args.b.transposed(), args.a.transposed(), args.out});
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
  std::shared_ptr<Gpu> no_gpu_;
};

}  // namespace

const Backend& cpu_backend(Element element) {
  // Never destroyed, for the sake of static matrices.
  static const std::array<const Backend*, 2> all{new CpuBackend<float>, new CpuBackend<double>};
  return *all[static_cast<int>(element)];
}

}  // namespace shoal::detail
