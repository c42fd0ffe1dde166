// Arithmetic and functions on each element. All give expressions, which fuse into one pass.

#pragma once

#include <type_traits>

#include "shoal/matrix/dense.h"

namespace shoal {
namespace detail {

template <class A, class B>
concept WithScalar = (Shaped<A> && std::is_arithmetic_v<B>) ||
                     (std::is_arithmetic_v<A> && Shaped<B>);

template <class A, class B>
concept AlikeOrScalar = Alike<A, B> || WithScalar<A, B>;

template <class A, class B>
auto combine(Op op, const A& a, const B& b) {
  if constexpr (!Shaped<A>) {
    const Array& x = Access::array(b);
    return expression<B>(map(op, constant(x, static_cast<double>(a)), x));
  } else if constexpr (!Shaped<B>) {
    const Array& x = Access::array(a);
    return expression<A>(map(op, x, constant(x, static_cast<double>(b))));
  } else {
    return expression<A>(map(op, Access::array(a), Access::array(b)));
  }
}

template <class X>
concept Writable = Shaped<std::remove_reference_t<X>> && requires(X& x) {
  x.zeros();
};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SHOAL_BINARY(name, op, Operands)            \
  template <class A, class B>                       \
  requires detail::Operands<A, B>                   \
  [[nodiscard]] auto name(const A& a, const B& b) { \
    return detail::combine(detail::Op::op, a, b);   \
  }
SHOAL_BINARY(operator+, add, AlikeOrScalar)
SHOAL_BINARY(operator-, subtract, AlikeOrScalar)
SHOAL_BINARY(operator/, divide, AlikeOrScalar)
SHOAL_BINARY(operator%, multiply, Alike)
SHOAL_BINARY(operator*, multiply, WithScalar)
SHOAL_BINARY(min, min, Alike)
SHOAL_BINARY(max, max, Alike)
SHOAL_BINARY(pow, pow, AlikeOrScalar)
// Comparisons give 1 or 0 in the operands' own type, so `x % (x > 0)` is one pass.
SHOAL_BINARY(operator<, less, AlikeOrScalar)
SHOAL_BINARY(operator<=, less_equal, AlikeOrScalar)
SHOAL_BINARY(operator>, greater, AlikeOrScalar)
SHOAL_BINARY(operator>=, greater_equal, AlikeOrScalar)
SHOAL_BINARY(operator==, equal, AlikeOrScalar)
SHOAL_BINARY(operator!=, not_equal, AlikeOrScalar)
#undef SHOAL_BINARY

#define SHOAL_IN_PLACE(name, sign)       \
  template <detail::Writable X, class B> \
  X& name(X&& x, const B& b) {           \
    x = x sign b;                        \
    return x;                            \
  }
SHOAL_IN_PLACE(operator+=, +)
SHOAL_IN_PLACE(operator-=, -)
SHOAL_IN_PLACE(operator/=, /)
SHOAL_IN_PLACE(operator%=, %)
SHOAL_IN_PLACE(operator*=, *)
#undef SHOAL_IN_PLACE

#define SHOAL_UNARY_AS(name, op)                                                         \
  template <detail::Shaped X>                                                            \
  [[nodiscard]] auto name(const X& x) {                                                  \
    return detail::expression<X>(detail::map(detail::Op::op, detail::Access::array(x))); \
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
  return detail::expression<X>(detail::clamp(detail::Access::array(x), low, high));
}

}  // namespace shoal
