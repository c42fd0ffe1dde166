// The stack machine for element-wise expressions. The top of its stack is up to eight vectors in
// registers, so a small matrix takes each step once and without a loop.

#if defined(SHOAL_MATRIX_EVALUATE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_MATRIX_EVALUATE_INL_H
#undef SHOAL_MATRIX_EVALUATE_INL_H
#else
#define SHOAL_MATRIX_EVALUATE_INL_H
#endif

#include <algorithm>

#include <hwy/highway.h>

#include "backend/matrix/map-inl.h"

// Arrays of vectors stay in registers only if every loop over them is unrolled early.
#define SHOAL_EACH_VECTOR _Pragma("GCC unroll 8") for (int v = 0; v < Vectors; ++v)

HWY_BEFORE_NAMESPACE();
namespace shoal::detail::HWY_NAMESPACE {

/// Evaluates the elements from `first` to `end`, which fill at least half of the vectors. One half
/// of those begins at `first` and the other stops at `end`, so they may overlap. Everything is read
/// before anything is written. It then goes on with each further whole run that stops by `last`.
template <class T, Index Lanes, int Vectors>
HWY_NOINLINE void evaluate_run(const Operand* const operands, const Operand* operands_end, T* out,
                               Index first, Index end, Index last) {
  const hn::CappedTag<T, Lanes> d;
  constexpr Index kHalf = Vectors / 2 * Lanes;
  constexpr Index kRoom = std::max<Index>(2 * kHalf, hn::MaxLanes(hn::ScalableTag<T>()));
  Index second = end - kHalf;
  // The three places above the stack hold arguments.
  T stack[kMostOperands + 2][kRoom];
  T(*free)[kRoom] = stack;
  hn::Vec<decltype(d)> top[Vectors];

  // The halves of what comes next: an operand, or a place on the stack.
  const T* low = nullptr;
  const T* high = nullptr;
  const auto next = [&](int v) HWY_ATTR SHOAL_INLINED {
    return hn::LoadU(d, v < Vectors / 2 ? low + v * Lanes : high + (v * Lanes - kHalf));
  };
  const auto point_at = [&](const T* place) SHOAL_INLINED {
    low = place;
    high = place + kHalf;
  };
  const auto point_at_operand = [&](const Strided& x) HWY_ATTR SHOAL_INLINED {
    if (x.data != nullptr) {
      low = static_cast<const T*>(x.data) + first;
      high = static_cast<const T*>(x.data) + second;
    } else {
      const auto value = hn::Set(d, static_cast<T>(x.value));
      SHOAL_EACH_VECTOR if (v < Vectors / 2) hn::StoreU(value, d, free[1] + v * Lanes);
      low = high = free[1];
    }
  };
  const auto store = [&](T* place) HWY_ATTR SHOAL_INLINED {
    SHOAL_EACH_VECTOR hn::StoreU(top[v], d, place + v * Lanes);
  };
  const auto load = [&]() HWY_ATTR SHOAL_INLINED { SHOAL_EACH_VECTOR top[v] = next(v); };

  const Operand* operand = operands;
  point_at_operand(operand->place);
  load();
  for (std::uint64_t ops = operand->ops;; ops >>= kOpBits) {
    Op op = first_op(ops);
    if (ops == 0) {
      // The next operand is the right side of its first Op, or else it is pushed.
      for (;;) {
        const bool is_done = ++operand == operands_end;
        if (is_done) {
          SHOAL_EACH_VECTOR hn::StoreU(
              top[v], d, out + (v < Vectors / 2 ? first : second - kHalf) + v * Lanes);
          first += 2 * kHalf;
          second += 2 * kHalf;
          if (Vectors < 8 || second + kHalf > last) return;
          operand = operands;
        }
        point_at_operand(operand->place);
        ops = operand->ops;
        op = first_op(ops);
        if (is_binary(op)) break;
        if (!is_done) store(*free++);
        load();
        if (ops != 0) break;
      }
    } else if (op == Op::add || op == Op::multiply) {
      point_at(*--free);
    } else if (is_binary(op)) {
      store(*free);
      point_at(*--free);
      load();
      point_at(free[1]);
    }

#define SHOAL_STEP(name, result)       \
  if (op == Op::name) {                \
    SHOAL_EACH_VECTOR top[v] = result; \
    continue;                          \
  }
    SHOAL_STEP(multiply, hn::Mul(top[v], next(v)))
    SHOAL_STEP(add, hn::Add(top[v], next(v)))
    SHOAL_STEP(subtract, hn::Sub(top[v], next(v)))
    SHOAL_STEP(divide, hn::Div(top[v], next(v)))
    SHOAL_STEP(square, hn::Mul(top[v], top[v]))
    SHOAL_STEP(negate, hn::Neg(top[v]))
    SHOAL_STEP(abs, hn::Abs(top[v]))
    SHOAL_STEP(min, lesser(top[v], next(v)))
    SHOAL_STEP(max, greater(top[v], next(v)))
#undef SHOAL_STEP

    // The rest go through memory, in whole vectors.
    if constexpr (kRoom > 2 * kHalf) {
      const hn::ScalableTag<T> whole;
      for (const int place : {0, 2}) hn::StoreU(hn::Set(whole, 1), whole, free[place]);
    }
    store(free[0]);
    if (is_binary(op)) {
      load();
      store(free[2]);
    }
    map_run(op, free[0], free[is_binary(op) ? 2 : 0], kRoom, 2 * kHalf);
    point_at(free[0]);
    load();
  }
}

/// For at most Vectors x Lanes elements. It takes the fewest and narrowest vectors that hold them.
template <class T, Index Lanes, int Vectors>
HWY_INLINE void evaluate_rest(const Operand* operands, const Operand* operands_end, T* out,
                              Index first, Index end) {
  if constexpr (Vectors > 2) {
    if (end - first <= Vectors / 2 * Lanes)
      return evaluate_rest<T, Lanes, Vectors / 2>(operands, operands_end, out, first, end);
  } else if constexpr (Lanes > 1) {
    if (end - first < Lanes)
      return evaluate_rest<T, Lanes / 2, 2>(operands, operands_end, out, first, end);
  }
  evaluate_run<T, Lanes, Vectors>(operands, operands_end, out, first, end, end);
}

template <class T, Index Lanes>
HWY_NOINLINE void evaluate_long(const Operand* operands, const Operand* operands_end, T* out,
                                Index count) {
  evaluate_run<T, Lanes, 8>(operands, operands_end, out, 0, 8 * Lanes, count);
  const Index done = count - count % (8 * Lanes);
  if (done < count) evaluate_rest<T, Lanes, 8>(operands, operands_end, out, done, count);
}

template <class T>
void evaluate_flat(const Operand* operands, int n_operands, T* out, Index count) {
  constexpr Index kLanes = hn::MaxLanes(hn::ScalableTag<T>());
  if (count > 8 * kLanes)
    return evaluate_long<T, kLanes>(operands, operands + n_operands, out, count);
  evaluate_rest<T, kLanes, 8>(operands, operands + n_operands, out, 0, count);
}

}  // namespace shoal::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#undef SHOAL_EACH_VECTOR

#endif
