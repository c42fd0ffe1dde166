// Arithmetic and functions on each element. All give expressions, which fuse into one pass.

#pragma once

#include <type_traits>
#include <utility>

#include "shoal/matrix/dense.h"

namespace shoal {

template <class T, detail::Shape S>
class VecExpr;

namespace detail {

/// The type of an expression of `X`. It is a vector's if `S` says so.
template <class X, Shape S = kShapeOf<X>>
using ResultOf =
    std::conditional_t<S == Shape::any, ExprOf<X>, VecExpr<typename ExprOf<X>::elem_type, S>>;

template <class A, class B>
SHOAL_INLINED inline auto combine(Op op, A&& a, B&& b) {
  using Result =
      ResultOf<std::conditional_t<Shaped<A>, A, B>, VectorShaped<A> ? kShapeOf<A> : kShapeOf<B>>;
  return SHOAL_MAKE(
      Result, binary(op, Access::input(std::forward<A>(a)), Access::input(std::forward<B>(b))));
}

template <class X>
concept Scalar = std::is_arithmetic_v<X>;

template <class X>
concept Writable = Shaped<std::remove_reference_t<X>> && requires(X& x) {
  x.zeros();
};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SHOAL_ALIKE(name, op)                                                       \
  template <class A, class B>                                                       \
  requires detail::Alike<A, B>                                                      \
  [[nodiscard]] SHOAL_INLINED inline auto name(A&& a, B&& b) {                      \
    return detail::combine(detail::Op::op, std::forward<A>(a), std::forward<B>(b)); \
  }
#define SHOAL_WITH_SCALAR(name, op)                                \
  template <detail::Shaped A, detail::Scalar B>                    \
  [[nodiscard]] SHOAL_INLINED inline auto name(A&& a, B b) {       \
    return detail::combine(detail::Op::op, std::forward<A>(a), b); \
  }                                                                \
  template <detail::Scalar A, detail::Shaped B>                    \
  [[nodiscard]] SHOAL_INLINED inline auto name(A a, B&& b) {       \
    return detail::combine(detail::Op::op, a, std::forward<B>(b)); \
  }
#define SHOAL_BINARY(name, op) SHOAL_ALIKE(name, op) SHOAL_WITH_SCALAR(name, op)
SHOAL_BINARY(operator+, add)
SHOAL_BINARY(operator-, subtract)
SHOAL_BINARY(operator/, divide)
SHOAL_ALIKE(operator%, multiply)
SHOAL_WITH_SCALAR(operator*, multiply)
SHOAL_ALIKE(min, min)
SHOAL_ALIKE(max, max)
SHOAL_BINARY(pow, pow)
// Comparisons give 1 or 0 in the operands' own type, so `x % (x > 0)` is one pass.
SHOAL_BINARY(operator<, less)
SHOAL_BINARY(operator<=, less_equal)
SHOAL_BINARY(operator>, greater)
SHOAL_BINARY(operator>=, greater_equal)
SHOAL_BINARY(operator==, equal)
SHOAL_BINARY(operator!=, not_equal)
#undef SHOAL_BINARY
#undef SHOAL_WITH_SCALAR
#undef SHOAL_ALIKE

#define SHOAL_IN_PLACE(name, sign)                  \
  template <detail::Writable X, class B>            \
  SHOAL_INLINED inline X& name(X&& x, const B& b) { \
    x = x sign b;                                   \
    return x;                                       \
  }
SHOAL_IN_PLACE(operator+=, +)
SHOAL_IN_PLACE(operator-=, -)
SHOAL_IN_PLACE(operator/=, /)
SHOAL_IN_PLACE(operator%=, %)
SHOAL_IN_PLACE(operator*=, *)
#undef SHOAL_IN_PLACE

#define SHOAL_UNARY_AS(name, op)                                                                 \
  template <detail::Shaped X>                                                                    \
  [[nodiscard]] SHOAL_INLINED inline auto name(X&& x) {                                          \
    return SHOAL_MAKE(detail::ResultOf<X>,                                                       \
                      detail::unary(detail::Op::op, detail::Access::input(std::forward<X>(x)))); \
  }
#define SHOAL_UNARY(name) SHOAL_UNARY_AS(name, name)
// NOLINTEND(bugprone-macro-parentheses)
SHOAL_UNARY_AS(operator-, negate)
SHOAL_UNARY(abs)
SHOAL_UNARY(sign)
SHOAL_UNARY(square)
SHOAL_UNARY(sqrt)
SHOAL_UNARY(floor)
SHOAL_UNARY(ceil)
SHOAL_UNARY(round)
SHOAL_UNARY(trunc)
SHOAL_UNARY(exp)
SHOAL_UNARY(exp2)
SHOAL_UNARY(expm1)
SHOAL_UNARY(log)
SHOAL_UNARY(log2)
SHOAL_UNARY(log10)
SHOAL_UNARY(log1p)
SHOAL_UNARY(sin)
SHOAL_UNARY(cos)
SHOAL_UNARY(tan)
SHOAL_UNARY(asin)
SHOAL_UNARY(acos)
SHOAL_UNARY(atan)
SHOAL_UNARY(sinh)
SHOAL_UNARY(cosh)
SHOAL_UNARY(tanh)
SHOAL_UNARY(erf)
#undef SHOAL_UNARY
#undef SHOAL_UNARY_AS

/// NaN stays NaN.
template <detail::Shaped X>
[[nodiscard]] auto clamp(const X& x, double low, double high) {
  return SHOAL_MAKE(detail::ResultOf<X>, detail::clamp(detail::Access::array(x), low, high));
}

}  // namespace shoal
