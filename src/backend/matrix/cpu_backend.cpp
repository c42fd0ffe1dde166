#include <algorithm>
#include <new>
#include <vector>

#include "backend/matrix/backend.h"
#include "backend/matrix/cpu_sweep.h"
#include "base/fail.h"
#include "base/random.h"
#include "base/thread_pool.h"

namespace shoal::detail {
namespace {

template <class T>
class CpuBackend final : public Backend {
  using Block = typename CpuSweep<T>::Block;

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
      fail("the cpu has no {:.3g} GB free for a matrix of {} elements",
           static_cast<double>(bytes) / 1e9, count);
    }
  }

  void map(const Sweep& sweep) const override {
    const CpuKernels<T>& kernels = CpuKernels<T>::best();
    if (sweep.steps.size() == 1 && !sweep.is_crosswise()) {
      const Strided& from = sweep.operands[0];
      auto value = static_cast<T>(from.value);
      if (from.is_constant()) return kernels.copy({&value}, sweep.out, sweep.rows, sweep.cols);
      if (from.data != nullptr) return kernels.copy(from, sweep.out, sweep.rows, sweep.cols);
    }
    CpuSweep<T> runner(sweep);
    runner.for_each_block([&](const Block& block) {
      const Strided out = sweep.out.from(block.row, block.col, sizeof(T));
      T* wish = out.is_packed(block.rows, block.cols) ? static_cast<T*>(out.data) : nullptr;
      const T* values = runner.evaluate(block, wish);
      if (values != wish)
        kernels.copy({const_cast<T*>(values), 1, block.rows}, out, block.rows, block.cols);
    });
  }

  void fold(Fold fold, const Sweep& sweep, Leave leave, double divisor,
            void* totals) const override {
    const CpuKernels<T>& kernels = CpuKernels<T>::best();
    const Index count = leave == Leave::rows ? sweep.rows : leave == Leave::one ? 1 : sweep.cols;
    std::vector<double> wide(count, start_of(fold));
    CpuSweep<T> runner(sweep);
    runner.for_each_block([&](const Block& block) {
      const T* values = runner.evaluate(block);
      if (leave == Leave::one) {
        kernels.fold(fold, false, values, block.rows * block.cols, 1, wide.data());
      } else {
        kernels.fold(fold, leave == Leave::rows, values, block.rows, block.cols,
                     &wide[leave == Leave::rows ? block.row : block.col]);
      }
    });
    std::ranges::transform(wide, static_cast<T*>(totals),
                           [&](double total) { return static_cast<T>(total / divisor); });
  }

  void multiply(const Multiplication& task) const override {
    const CpuKernels<T>& kernels = CpuKernels<T>::best();
    if (task.rows == 1 && task.cols > 1)
      return multiply(
          {task.cols, 1, task.depth, task.b.transposed(), task.a.transposed(), task.out});
    if (task.cols == 1 && (task.a.row_step == 1 || task.a.col_step == 1)) {
      if (task.b.row_step == 1) return kernels.multiply_vector(task);
      std::vector<T> column(task.depth);
      Multiplication packed = task;
      packed.b = {column.data(), 1};
      kernels.copy(task.b, packed.b, task.depth, 1);
      return kernels.multiply_vector(packed);
    }

    // About a millisecond's work, which repays starting a thread.
    constexpr Index kWorkOfThread = 1 << 25;
    const Index shares = task.rows * task.cols / ceil_div(kWorkOfThread, task.depth);
    if (shares < 2) return kernels.multiply(task);

    static const int cores = usable_cores();
    const bool by_rows = task.rows > task.cols;
    const Index length = by_rows ? task.rows : task.cols;
    const Index share =
        round_up(ceil_div(length, std::min<Index>(shares, cores)), by_rows ? 64 : 6);
    const Index parts = ceil_div(length, share);
    ThreadPool pool(static_cast<int>(parts));
    pool.for_each(parts, [&](Index index) {
      const Index row = by_rows ? index * share : 0;
      const Index col = by_rows ? 0 : index * share;
      Multiplication part = task;
      (by_rows ? part.rows : part.cols) = std::min(share, length - index * share);
      part.a = task.a.from(row, 0, sizeof(T));
      part.b = task.b.from(0, col, sizeof(T));
      part.out = task.out.from(row, col, sizeof(T));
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
