// Evaluates small expressions on the CPU in the caller's own code. It is not for direct use.
//
// Where the compiler knows an Array's formula, it reduces the stack machine below to a plain loop.
// Everything else goes to the library, which gives the same bits.

#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "shoal/matrix/build.h"

#if SHOAL_FOLLOWS_ARRAYS
#define SHOAL_UNROLL_STEPS _Pragma("GCC unroll 16")
#else
#define SHOAL_UNROLL_STEPS
#endif

namespace shoal::detail {

#ifdef __AVX__
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif

/// Above these counts the library's kernels are as quick: for operands whose columns are runs, for
/// the others, and for a sum.
inline constexpr std::int64_t kMostInRuns = 4096;
inline constexpr std::int64_t kMostScattered = 48;
inline constexpr std::int64_t kMostSummed = 256;

/// Whether the compiler knows the formula of `x`, and will keep to its exact arithmetic.
template <class X>
SHOAL_INLINED inline bool has_known_formula([[maybe_unused]] const X& x) {
#if SHOAL_FOLLOWS_ARRAYS && (defined(__x86_64__) || defined(__aarch64__)) &&              \
    !__FINITE_MATH_ONLY__ && !defined(__FAST_MATH__) && !defined(__ASSOCIATIVE_MATH__) && \
    !defined(__RECIPROCAL_MATH__)
  const std::uint64_t formula = x.formula();
  const int steps = x.n_steps();
  const int count = x.n_operands();
  return __builtin_constant_p(formula) && __builtin_constant_p(steps) &&
         __builtin_constant_p(count) && formula != 0 && count <= kFewOperands;
#else
  return false;
#endif
}

template <class X>
SHOAL_INLINED inline bool is_known_flat([[maybe_unused]] const X& x) {
#if SHOAL_FOLLOWS_ARRAYS
  const bool is_flat = x.is_flat();
  return __builtin_constant_p(is_flat) && is_flat;
#else
  return false;
#endif
}

/// Keeps the compiler from fusing the product `x` with a later sum, which would round differently.
template <class V>
SHOAL_INLINED inline V rounded(V x) {
#if SHOAL_FOLLOWS_ARRAYS && defined(__x86_64__)
  __asm__("" : "+x"(x));
#elif SHOAL_FOLLOWS_ARRAYS && defined(__aarch64__)
  __asm__("" : "+w"(x));
#endif
  return x;
}

/// The operands and the formula of an array that has_known_formula().
template <class T>
class Formula {
 public:
  /// If `is_flat`, the operands, and what is written, are taken as one column.
  template <class X>
  SHOAL_INLINED Formula(const X& x, bool is_flat)
      : is_flat_(is_flat),
        rows_(is_flat || x.array.n_elem == 0 ? x.array.n_elem : x.size().rows),
        cols_(is_flat || x.array.n_elem == 0 ? 1 : x.size().cols * x.size().slices),
        formula_(x.formula()),
        n_steps_(x.n_steps()),
        n_operands_(x.n_operands()) {
    for_each_index(n_operands_, [&](int i) SHOAL_INLINED {
      const Strided at = x.place(i);
      operands_[i] = {static_cast<const T*>(at.data), is_flat ? 1 : at.row_step, at.col_step,
                      static_cast<T>(at.value), x.array.operands[i].memory};
    });
  }

  /// Whether it would be quick and safe to write the values to `out`, which lies in `memory`.
  [[nodiscard]] SHOAL_INLINED bool suits(const Strided& out, const Memory* memory) const {
    const std::int64_t count = rows_ * cols_;
    if (!SHOAL_LIKELY(count <= (is_in_runs(out) ? kMostInRuns : kMostScattered))) return false;
    const auto address = [](const void* x)
                             SHOAL_INLINED { return reinterpret_cast<std::uintptr_t>(x); };
    const std::uintptr_t bytes = count * sizeof(T);
    bool is_safe = true;
    for_each_load([&](const Place& x) SHOAL_INLINED {
      if (is_flat_) {
        const std::uintptr_t gap = address(x.data) - address(out.data);
        if (SHOAL_LIKELY(gap == 0) || SHOAL_LIKELY(gap + bytes - 1 >= 2 * bytes - 1)) return;
      } else {
        // Two allocations never overlap.
        if (SHOAL_LIKELY(x.memory != memory) && SHOAL_LIKELY(x.memory != nullptr) &&
            SHOAL_LIKELY(memory != nullptr))
          return;
        const Strided in{const_cast<T*>(x.data), x.row_step, x.col_step};
        if (SHOAL_LIKELY(!disturbs(out, in, rows_, cols_, sizeof(T)))) return;
      }
      is_safe = false;
    });
    return is_safe;
  }

  SHOAL_INLINED void write(const Strided& out) const {
#ifdef __GNUC__
    typedef T Lanes __attribute__((vector_size(kVectorBytes)));
#else
    using Lanes = T;
#endif
    constexpr std::int64_t kLanes = sizeof(Lanes) / sizeof(T);
    const std::int64_t in_vectors = is_in_runs(out) ? rows_ & -kLanes : 0;
    for (std::int64_t col = 0; col < cols_; ++col) {
      T* const to = static_cast<T*>(out.data) + col * out.col_step;
      std::int64_t row = 0;
      for (; row < in_vectors; row += kLanes) {
        const auto values = run<Lanes>([&](const Place& x) SHOAL_INLINED {
          Lanes loaded;
          std::memcpy(&loaded, x.data + col * x.col_step + row, sizeof loaded);
          return loaded;
        });
        std::memcpy(to + row, &values, sizeof values);
      }
      for (; row < rows_; ++row) to[is_flat_ ? row : row * out.row_step] = at(row, col);
    }
  }

  /// Adds one element after another.
  [[nodiscard]] SHOAL_INLINED double sum() const {
    double total = 0;
    for (std::int64_t col = 0; col < cols_; ++col) {
      for (std::int64_t row = 0; row < rows_; ++row) total += at(row, col);
    }
    return total;
  }

 private:
  struct Place {
    const T* data;
    std::int64_t row_step;
    std::int64_t col_step;
    T value;
    const Memory* memory;
  };

  [[nodiscard]] SHOAL_INLINED Step step(int index) const {
    return static_cast<Step>(formula_ >> (kStepBits * index) & ((1U << kStepBits) - 1));
  }

  /// Visits the operands that are not scalars.
  template <class Visit>
  SHOAL_INLINED void for_each_load(const Visit& visit) const {
    int next = 0;
    SHOAL_UNROLL_STEPS
    for (int i = 0; i < n_steps_; ++i) {
      if (step(i) == Step::load) visit(operands_[next]);
      if (step(i) == Step::load || step(i) == Step::scalar) ++next;
    }
  }

  [[nodiscard]] SHOAL_INLINED bool is_in_runs(const Strided& out) const {
    bool all = is_flat_ || out.row_step == 1;
    for_each_load([&](const Place& x) SHOAL_INLINED { all = all && x.row_step == 1; });
    return all;
  }

  [[nodiscard]] SHOAL_INLINED T at(std::int64_t row, std::int64_t col) const {
    return run<T>([&](const Place& x)
                      SHOAL_INLINED { return x.data[col * x.col_step + row * x.row_step]; });
  }

  /// V is T or a vector of them.
  template <class V, class Load>
  [[nodiscard]] SHOAL_INLINED V run(const Load& load) const {
    const V zero{};
    const V one = zero + 1;
    // A stack of as many places as there may be operands, with `a` on top.
    V a{}, s1{}, s2{}, s3{}, s4{}, s5{}, s6{}, s7{};
    static_assert(kFewOperands <= 8);
    int next = 0;
    SHOAL_UNROLL_STEPS
    for (int i = 0; i < n_steps_; ++i) {
      const Step now = step(i);
      const V b = a;
      if (now <= Step::scalar) {
        s7 = s6, s6 = s5, s5 = s4, s4 = s3, s3 = s2, s2 = s1, s1 = a;
        const Place& x = operands_[next++];
        a = now == Step::load ? load(x) : x.value - zero;
      } else if (now < Step::negate) {
        a = s1, s1 = s2, s2 = s3, s3 = s4, s4 = s5, s5 = s6, s6 = s7;
      }
      if (now == Step::add) a = a + b;
      if (now == Step::subtract) a = a - b;
      if (now == Step::multiply) a = rounded(a * b);
      if (now == Step::divide) a = rounded(a / b);
      if (now == Step::min) a = b < a ? b : a;
      if (now == Step::max) a = a < b ? b : a;
      if (now == Step::less) a = a < b ? one : zero;
      if (now == Step::less_equal) a = a <= b ? one : zero;
      if (now == Step::greater) a = a > b ? one : zero;
      if (now == Step::greater_equal) a = a >= b ? one : zero;
      if (now == Step::negate) a = -a;
      if (now == Step::abs) a = magnitude(a);
      if (now == Step::square) a = rounded(a * a);
    }
    // An opaque result also keeps the compiler from vectorising the loop over what is left.
    return rounded(a);
  }

  template <class V>
  SHOAL_INLINED static V magnitude(V x) {
    if constexpr (std::is_floating_point_v<V>) {
      return std::abs(x);
    } else {
      using Bits = decltype(x < V{});
      return reinterpret_cast<V>(reinterpret_cast<Bits>(x) & ~reinterpret_cast<Bits>(-V{}));
    }
  }

  bool is_flat_;
  std::int64_t rows_;
  std::int64_t cols_;
  std::uint64_t formula_;
  int n_steps_;
  int n_operands_;
  Place operands_[kFewOperands];
};

/// Writes `value` to `view` and returns true, or leaves the work, and any error, to the library.
template <class T, class View, class X>
SHOAL_INLINED inline bool write_small(const View& view, const X& value) {
  if (!has_known_formula(value)) return false;
  if (!SHOAL_LIKELY(view.array.is_on_cpu) || !are_alike(view, value)) return false;
  const Formula<T> formula(value, is_known_flat(view) && is_known_flat(value));
  const Strided out = view.place(0);
  if (!SHOAL_LIKELY(formula.suits(out, view.array.operands[0].memory))) return false;
  formula.write(out);
  return true;
}

/// These are write() and copy() of detail.h, for Inputs.
template <class T, class View, class X>
SHOAL_INLINED inline void write_input(const View& view, const X& value) {
  if (!write_small<T>(view, value)) write(view.shown(), value.shown());
}

template <class T, bool IsMatrix, class X>
SHOAL_INLINED inline Array copy_input(const X& value) {
  const Array& like = value.array;
  Array result = owning(allocate_elements(*like.backend, like.n_elem), like, value.size());
  write_input<T>(Input<Storage::stored, IsMatrix>{result}, value);
  return result;
}

/// The sum of the elements, added in double in the library's order.
template <class T, class X>
SHOAL_INLINED inline T sum_input(const X& x) {
  const std::int64_t count = x.array.n_elem;
  if (!has_known_formula(x) || !SHOAL_LIKELY(x.array.is_on_cpu) ||
      !SHOAL_LIKELY(count <= kMostSummed))
    return static_cast<T>(reduce_all(Statistic::sum, x.shown()));
  const Formula<T> formula(x, is_known_flat(x));
  if (count < kShortestSplitSum) return static_cast<T>(formula.sum());
  if (x.n_steps() == 1 && x.is_flat() && x.array.host != nullptr)
    return static_cast<T>(sum_of(static_cast<const T*>(x.array.host), count));
  T values[kMostSummed];
  formula.write({values, 1, x.size().rows});
  return static_cast<T>(sum_of(values, count));
}

}  // namespace shoal::detail

#undef SHOAL_UNROLL_STEPS
