// One operation on a run of elements. An element's result never depends on its neighbours.

#if defined(SHOAL_MATRIX_MAP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_MATRIX_MAP_INL_H
#undef SHOAL_MATRIX_MAP_INL_H
#else
#define SHOAL_MATRIX_MAP_INL_H
#endif

#include <algorithm>
#include <cmath>
#include <limits>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "backend/matrix/operations.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Those that the C library works out: all of some, and the far arguments of the others.
template <class T>
T by_library(Op op, T a, T b) {
  // clang-format off
  switch (op) {
    case Op::pow: return std::pow(a, b);
    case Op::round: return std::round(a);
    case Op::exp: return std::exp(a);
    case Op::exp2: return std::exp2(a);
    case Op::expm1: return std::expm1(a);
    case Op::log: return std::log(a);
    case Op::log2: return std::log2(a);
    case Op::log10: return std::log10(a);
    case Op::log1p: return std::log1p(a);
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan: return std::atan(a);
    case Op::sinh: return std::sinh(a);
    case Op::cosh: return std::cosh(a);
    case Op::tanh: return std::tanh(a);
    default: return std::erf(a);
  }
  // clang-format on
}

template <class V>
HWY_INLINE V lesser(V x, V y) {
  return hn::IfThenElse(hn::Lt(y, x), y, x);
}

template <class V>
HWY_INLINE V greater(V x, V y) {
  return hn::IfThenElse(hn::Lt(x, y), y, x);
}

/// Returns false, and does nothing, if there is no vector form of `op`.
template <class T>
HWY_INLINE bool map_vectors(Op op, const T* a, const T* b, T* out, Index count) {
  const hn::ScalableTag<T> d;
  using V = hn::Vec<decltype(d)>;
  constexpr Index kStep = hn::MaxLanes(hn::ScalableTag<T>());
  constexpr bool kIsFloat = sizeof(T) == 4;
  const V zero = hn::Zero(d);
  const V one = hn::Set(d, 1);

  const auto each = [&](auto f) HWY_ATTR {
    for (Index i = 0; i < count; i += kStep)
      hn::StoreU(f(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
    return true;
  };
  // Highway's functions give garbage outside their range, and for NaN.
  const auto each_within = [&](T low, T high, auto f) HWY_ATTR {
    for (Index i = 0; i < count; i += kStep) {
      const V x = hn::LoadU(d, a + i);
      const auto inside = hn::And(hn::Ge(x, hn::Set(d, low)), hn::Le(x, hn::Set(d, high)));
      hn::StoreU(f(hn::IfThenElse(inside, x, one)), d, out + i);
      if (HWY_LIKELY(hn::AllTrue(d, inside))) continue;
      T lanes[kStep];
      hn::StoreU(x, d, lanes);
      for (Index j = 0; j < kStep; ++j) {
        if (!(lanes[j] >= low && lanes[j] <= high)) out[i + j] = by_library(op, lanes[j], T{});
      }
    }
    return true;
  };
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  constexpr T kWidestAngle = 39000;

#define SHOAL_EACH(result) \
  each([&]([[maybe_unused]] V x, [[maybe_unused]] V y) HWY_ATTR { return result; })
#define SHOAL_WITHIN(low, high, result) each_within(low, high, [&](V x) HWY_ATTR { return result; })
  // clang-format off
  switch (op) {
    case Op::less: return SHOAL_EACH(hn::IfThenElseZero(hn::Lt(x, y), one));
    case Op::less_equal: return SHOAL_EACH(hn::IfThenElseZero(hn::Le(x, y), one));
    case Op::greater: return SHOAL_EACH(hn::IfThenElseZero(hn::Gt(x, y), one));
    case Op::greater_equal: return SHOAL_EACH(hn::IfThenElseZero(hn::Ge(x, y), one));
    case Op::equal: return SHOAL_EACH(hn::IfThenElseZero(hn::Eq(x, y), one));
    case Op::not_equal: return SHOAL_EACH(hn::IfThenZeroElse(hn::Eq(x, y), one));
    case Op::sign: return SHOAL_EACH(hn::IfThenElse(hn::Gt(hn::Abs(x), zero), hn::CopySign(one, x), x));
    case Op::sqrt: return SHOAL_EACH(hn::Sqrt(x));
    case Op::floor: return SHOAL_EACH(hn::Floor(x));
    case Op::ceil: return SHOAL_EACH(hn::Ceil(x));
    case Op::trunc: return SHOAL_EACH(hn::Trunc(x));
    case Op::exp: return SHOAL_WITHIN(-kInfinity, kIsFloat ? 88 : 706, hn::Exp(d, hn::Max(x, hn::Set(d, kIsFloat ? -105 : -1001))));
    case Op::log: return SHOAL_WITHIN(std::numeric_limits<T>::min(), std::numeric_limits<T>::max(), hn::Log(d, x));
    case Op::sin: return SHOAL_WITHIN(-kWidestAngle, kWidestAngle, hn::Sin(d, x));
    case Op::cos: return SHOAL_WITHIN(-kWidestAngle, kWidestAngle, hn::Cos(d, x));
    case Op::tanh: return SHOAL_WITHIN(-kInfinity, kInfinity, hn::Tanh(d, hn::Min(hn::Max(x, hn::Set(d, -20)), hn::Set(d, 20))));
    default: return false;
  }
    // clang-format on
#undef SHOAL_EACH
#undef SHOAL_WITHIN
}

/// a = op(a, b) for `count` elements, and perhaps for all of `room`, which is whole vectors. It
/// takes the Ops that evaluate_run() does not keep in registers.
template <class T>
HWY_NOINLINE void map_run(Op op, T* a, const T* b, Index room, Index count) {
  if (map_vectors(op, a, b, a, room)) return;
  for (Index i = 0; i < count; ++i) a[i] = by_library(op, a[i], b[i]);
}

}  // namespace shoal::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
