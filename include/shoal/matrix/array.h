// The one value behind every matrix, cube, view and expression. It is not for direct use.

#pragma once

#include <cstdint>
#include <utility>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include "shoal/error.h"

// Building an expression is a few stores, most of which GCC drops once it sees them all. Clang does
// not, and there the library builds and evaluates expressions faster than inlined code would.
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__) && !defined(__clang__)
#define SHOAL_FOLLOWS_ARRAYS 1
#define SHOAL_INLINED __attribute__((always_inline))
#else
#define SHOAL_FOLLOWS_ARRAYS 0
#define SHOAL_INLINED
#endif

#ifdef __GNUC__
#define SHOAL_LIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 1) != 0)
#else
#define SHOAL_LIKELY(condition) static_cast<bool>(condition)
#endif

namespace shoal::detail {

class Backend;

// Programs hold the numbers of these enumerators, so new ones go at the end.
enum class Element { float32, float64 };
// clang-format off
enum class Op : std::uint8_t {
  load, add, subtract, multiply, divide, min, max, pow, less, less_equal, greater, greater_equal,
  equal, not_equal, negate, abs, sign, square, sqrt, floor, ceil, round, trunc, exp, exp2, expm1,
  log, log2, log10, log1p, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, erf
};
// clang-format on

/// The most that one pass takes. kernels/mat_map.cl has as many parameters.
inline constexpr int kMostOperands = 12;
inline constexpr int kMostSteps = 32;
/// Of an Op in Operand::ops.
inline constexpr int kOpBits = 6;

/// A step of Array::formula. Those from `negate` on take one argument.
// clang-format off
enum class Step : std::uint8_t {
  none, load, scalar, add, subtract, multiply, divide, min, max, less, less_equal, greater,
  greater_equal, negate, abs, square
};
// clang-format on
inline constexpr int kStepBits = 4;
inline constexpr int kMostFormulaSteps = 64 / kStepBits;

SHOAL_INLINED constexpr Step step_of(Op op) {
  const auto along = [&](Op from, Step to) SHOAL_INLINED {
    return static_cast<Step>(static_cast<int>(op) - static_cast<int>(from) + static_cast<int>(to));
  };
  if (op >= Op::add && op <= Op::max) return along(Op::add, Step::add);
  if (op >= Op::less && op <= Op::greater_equal) return along(Op::less, Step::less);
  if (op == Op::negate || op == Op::abs) return along(Op::negate, Step::negate);
  return op == Op::square ? Step::square : Step::none;
}

/// The most operands that the compiler is asked to follow one by one.
inline constexpr int kFewOperands = 8;

/// Calls visit(i) for each i below `count`, and without a loop if the compiler knows it to be few.
template <class Visit>
SHOAL_INLINED inline void for_each_index(int count, const Visit& visit) {
#if SHOAL_FOLLOWS_ARRAYS
  if (__builtin_constant_p(count) && count <= kFewOperands) {
    [&]<int... I>(std::integer_sequence<int, I...>) SHOAL_INLINED {
      ((I < count ? visit(I) : void()), ...);
    }
    (std::make_integer_sequence<int, kFewOperands>());
    return;
  }
#endif
  for (int i = 0; i < count; ++i) visit(i);
}

/// A cube is held as a matrix with its slices side by side.
struct Size {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t slices = 1;
  bool is_cube = false;

  bool operator==(const Size&) const = default;
};

/// A matrix whose element (r, c) is data[r row_step + c col_step]. A step of 0 repeats it.
///
/// Without `data` the element is that index plus `value`: a constant, or a ramp.
struct Strided {
  void* data;
  std::int64_t row_step;
  std::int64_t col_step;
  double value;

  Strided() = default;
  SHOAL_INLINED Strided(void* start, std::int64_t down = 0, std::int64_t across = 0,
                        double offset = 0)
      : data(start), row_step(down), col_step(across), value(offset) {}

  [[nodiscard]] SHOAL_INLINED bool is_constant() const {
    return data == nullptr && row_step == 0 && col_step == 0;
  }
  /// Whether rows x cols of it follow one another in column-major order.
  [[nodiscard]] SHOAL_INLINED bool is_packed(std::int64_t rows, std::int64_t cols) const {
    return (row_step == 1 || rows <= 1) && (col_step == rows || cols <= 1);
  }
  /// Whether rows x cols of it can be read with a single index.
  [[nodiscard]] SHOAL_INLINED bool is_flat(std::int64_t rows, std::int64_t cols) const {
    return data != nullptr ? is_packed(rows, cols) : is_constant();
  }
  /// Whether neighbours in memory lie along a row, as in a transpose.
  [[nodiscard]] SHOAL_INLINED bool is_crosswise() const {
    return data != nullptr && col_step > 0 && col_step < row_step;
  }
  [[nodiscard]] SHOAL_INLINED Strided transposed() const {
    return {data, col_step, row_step, value};
  }
  /// From that element on, where each has `width` bytes.
  [[nodiscard]] SHOAL_INLINED Strided from(std::int64_t row, std::int64_t col,
                                           std::int64_t width) const {
    const std::int64_t index = row * row_step + col * col_step;
    if (data != nullptr) return {static_cast<char*>(data) + index * width, row_step, col_step};
    return {nullptr, row_step, col_step, index == 0 ? value : value + static_cast<double>(index)};
  }
};

/// Whether writing rows x cols elements of `width` bytes to `out` could change an element of `in`
/// before it is read. It goes by addresses, since two matrices may borrow the same memory.
SHOAL_INLINED inline bool disturbs(const Strided& out, const Strided& in, std::int64_t rows,
                                   std::int64_t cols, std::int64_t width) {
  const std::int64_t gap =
      reinterpret_cast<std::intptr_t>(in.data) - reinterpret_cast<std::intptr_t>(out.data);
  if ((rows == 1 || in.row_step == out.row_step) && (cols == 1 || in.col_step == out.col_step)) {
    if (gap == 0) return false;
    // Other rows of the same columns.
    const std::int64_t height = ((rows - 1) * out.row_step + 1) * width;
    const std::int64_t apart = gap < 0 ? -gap : gap;
    if (apart >= height && apart + height <= out.col_step * width) return false;
  }
  if (gap < 0) return -gap <= ((rows - 1) * in.row_step + (cols - 1) * in.col_step) * width;
  return gap <= ((rows - 1) * out.row_step + (cols - 1) * out.col_step) * width;
}

/// Counts the operands that use one allocation.
struct Memory {
  std::int64_t users = 1;
  void (*destroy)(Memory*) noexcept = nullptr;

  SHOAL_INLINED void retain() noexcept { add(1); }
  SHOAL_INLINED void release() noexcept {
    if (!SHOAL_LIKELY(add(-1) != 0)) destroy(this);
  }
  [[nodiscard]] SHOAL_INLINED bool is_shared() const {
    return __atomic_load_n(&users, __ATOMIC_ACQUIRE) > 1;
  }

 private:
  /// As in std::shared_ptr, the count is atomic only once the process has started a thread.
  SHOAL_INLINED std::int64_t add(std::int64_t change) noexcept {
#if __has_include(<sys/single_threaded.h>)
    if (SHOAL_LIKELY(__libc_single_threaded != 0)) return users += change;
#endif
    return __atomic_add_fetch(&users, change, __ATOMIC_ACQ_REL);
  }
};

struct Operand {
  Strided place;
  Memory* memory;  ///< Null if there is none, or it is borrowed.
  /// What a stack machine does after it has loaded this operand, from the lowest bits up.
  std::uint64_t ops;

  /// Member by member, since the compiler loses track of values in a copy of the whole.
  SHOAL_INLINED void set(const Strided& at, Memory* within, std::uint64_t then) {
    place.data = at.data;
    place.row_step = at.row_step;
    place.col_step = at.col_step;
    place.value = at.value;
    memory = within;
    ops = then;
  }
};

/// Whose memory a Mat or Cube has. `fixed` is borrowed and never let go.
enum class Ownership : std::uint8_t { owned, borrowed, fixed };

/// An element-wise function of strided operands, whose memory it keeps alive. A stored matrix is
/// the simplest: one operand and no Op.
///
/// Transposing it, taking part of it and repeating it only move the operands, so they fuse with the
/// arithmetic. It holds its operands in itself, so making one allocates nothing.
struct Array {
  const Backend* backend;
  Size size;
  std::int64_t n_elem;
  void* host = nullptr;  ///< Null unless the elements are stored on the CPU.
  /// Its Steps from the lowest bits up, for small.h. It is 0 if they do not fit, or are unknown.
  std::uint64_t formula = 0;
  int n_operands = 0;
  int n_steps = 0;      ///< Loads and Ops.
  int last_bits = 0;    ///< Those in use in the `ops` of the last operand.
  bool is_flat = true;  ///< Whether every operand is.
  bool is_on_cpu;
  Ownership ownership = Ownership::owned;
  Operand operands[kMostOperands];

  /// The caller adds at least one operand.
  SHOAL_INLINED Array(const Backend* device, bool is_cpu, const Size& extent,
                      std::int64_t count) noexcept
      : backend(device),
        size{extent.rows, extent.cols, extent.slices, extent.is_cube},
        n_elem(count),
        is_on_cpu(is_cpu) {}
  SHOAL_INLINED Array(const Array& other) noexcept {
    copy_from(other);
    for_each_index(n_operands, [&](int i) SHOAL_INLINED {
      if (SHOAL_LIKELY(operands[i].memory != nullptr)) operands[i].memory->retain();
    });
  }
  SHOAL_INLINED Array(Array&& other) noexcept {
    copy_from(other);
    other.forget();
  }
  Array& operator=(const Array&) = delete;
  Array& operator=(Array&& other) noexcept {
    if (this == &other) return *this;
    release();
    copy_from(other);
    other.forget();
    return *this;
  }
  SHOAL_INLINED ~Array() { release(); }

  [[nodiscard]] std::int64_t rows() const { return size.rows; }
  /// Those of all the slices.
  [[nodiscard]] std::int64_t cols() const { return size.cols * size.slices; }
  [[nodiscard]] std::int64_t count() const { return n_elem; }

  [[nodiscard]] const Strided& place() const { return operands[0].place; }
  [[nodiscard]] SHOAL_INLINED bool is_stored() const {
    return n_steps == 1 && place().data != nullptr;
  }
  [[nodiscard]] SHOAL_INLINED bool is_packed() const { return is_flat && is_stored(); }

  /// Becomes empty, after another array has taken over its uses of memory.
  SHOAL_INLINED void forget() noexcept {
    size.rows = size.cols = n_elem = 0;
    host = operands[0].place.data = nullptr;
    n_operands = n_steps = 1;
    operands[0].memory = nullptr;
    formula = operands[0].ops = last_bits = 0;
  }

 private:
  friend class Alias;
  SHOAL_INLINED Array() noexcept {}

  SHOAL_INLINED void release() noexcept {
    for_each_index(n_operands, [&](int i) SHOAL_INLINED {
      if (SHOAL_LIKELY(operands[i].memory != nullptr)) operands[i].memory->release();
    });
  }
  SHOAL_INLINED void copy_from(const Array& other) noexcept {
    backend = other.backend;
    size = {other.size.rows, other.size.cols, other.size.slices, other.size.is_cube};
    n_elem = other.n_elem;
    host = other.host;
    formula = other.formula;
    n_operands = other.n_operands;
    n_steps = other.n_steps;
    last_bits = other.last_bits;
    is_flat = other.is_flat;
    is_on_cpu = other.is_on_cpu;
    ownership = other.ownership;
    for_each_index(other.n_operands, [&](int i) SHOAL_INLINED {
      const Operand& x = other.operands[i];
      operands[i].set(x.place, x.memory, x.ops);
    });
  }
};

/// A copy of an Array that does not count as a use of its memory, and so must not outlive it.
class Alias {
 public:
  SHOAL_INLINED explicit Alias(const Array& x) noexcept : array_() { array_.copy_from(x); }
  Alias(const Alias&) = delete;
  Alias& operator=(const Alias&) = delete;
  SHOAL_INLINED ~Alias() {}

  SHOAL_INLINED operator const Array&() const { return array_; }

 private:
  union {
    Array array_;
  };
};

}  // namespace shoal::detail
