#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>

#include "shoal/error.h"
#include "shoal/matrix/elementwise.h"
#include "shoal/matrix/mat.h"

namespace shoal {

namespace detail {

/// Armadillo reduces a row view along itself and a matrix of one row down its columns. Only the
/// type tells those apart there, and here it cannot.
template <class X>
std::int64_t dim_or_usual(const X& x, std::optional<std::int64_t> dim) {
  constexpr bool kMayBeARow = requires {
    x.diag();
  }
  &&!requires {
    x.memptr();
  };
  if (!dim && kMayBeARow && x.n_rows == 1 && x.n_cols > 1)
    throw UsageError(
        "a reduction of a row needs its dim: 1 gives one number, and 0 one for each column");
  return dim.value_or(0);
}

template <class T, class X>
SHOAL_INLINED inline T dot_of_stored(const X& a, const X& b) {
  if (!are_alike(Access::input(a), Access::input(b)))
    return static_cast<T>(dot(Access::array(a), Access::array(b)));
  const Array products = binary(Op::multiply, Access::input(a), Access::input(b));
  return sum_input<T>(Input<Storage::any, true>{products});
}

}  // namespace detail

// One number for each column (dim 0), each row (dim 1) or each place in a cube's slices (dim 2).
// The result stays on the device. Indices come in the type of the elements.
// Without a dim, a Col or Row gives one number of the type `Number`.
#define SHOAL_REDUCTION(name, Number)                                                              \
  template <detail::Shaped X, std::integral Dim>                                                   \
  [[nodiscard]] SHOAL_INLINED inline auto name(const X& x, Dim dim) {                              \
    return SHOAL_MAKE(typename X::owner_type,                                                      \
                      detail::received_owner(detail::reduce(                                       \
                          detail::Statistic::name, detail::Access::array(x), std::int64_t(dim)))); \
  }                                                                                                \
  template <detail::Shaped X>                                                                      \
  [[nodiscard]] auto name(const X& x) {                                                            \
    if constexpr (detail::VectorShaped<X>) {                                                       \
      return static_cast<Number>(                                                                  \
          detail::reduce_vector(detail::Statistic::name, detail::Access::array(x)));               \
    } else {                                                                                       \
      return name(x, detail::dim_or_usual(x, {}));                                                 \
    }                                                                                              \
  }
SHOAL_REDUCTION(sum, typename X::elem_type)
SHOAL_REDUCTION(prod, typename X::elem_type)
SHOAL_REDUCTION(mean, typename X::elem_type)
SHOAL_REDUCTION(min, typename X::elem_type)
SHOAL_REDUCTION(max, typename X::elem_type)
SHOAL_REDUCTION(index_min, std::int64_t)
SHOAL_REDUCTION(index_max, std::int64_t)
#undef SHOAL_REDUCTION

template <detail::VectorShaped X>
[[nodiscard]] SHOAL_INLINED inline auto sum(const X& x) {
  return detail::sum_input<typename X::elem_type>(detail::Access::input(x));
}

/// Over n - 1, or with `norm_type` 1 over n.
template <detail::Shaped X>
[[nodiscard]] auto var(const X& x, std::int64_t norm_type, std::optional<std::int64_t> dim) {
  return SHOAL_MAKE(typename X::owner_type,
                    detail::reduce(detail::variance_of_kind(norm_type), detail::Access::array(x),
                                   detail::dim_or_usual(x, dim)));
}
template <detail::Shaped X>
[[nodiscard]] auto var(const X& x, std::int64_t norm_type = 0) {
  if constexpr (detail::VectorShaped<X>) {
    return static_cast<typename X::elem_type>(
        detail::reduce_vector(detail::variance_of_kind(norm_type), detail::Access::array(x)));
  } else {
    return var(x, norm_type, std::nullopt);
  }
}

template <detail::Shaped X>
[[nodiscard]] auto stddev(const X& x, std::int64_t norm_type, std::optional<std::int64_t> dim) {
  return sqrt(var(x, norm_type, dim)).eval();
}
template <detail::Shaped X>
[[nodiscard]] auto stddev(const X& x, std::int64_t norm_type = 0) {
  if constexpr (detail::VectorShaped<X>) {
    return std::sqrt(var(x, norm_type));
  } else {
    return stddev(x, norm_type, std::nullopt);
  }
}

// The rest wait for a GPU, and fetch one number from it.

template <class T>
[[nodiscard]] SHOAL_INLINED inline T accu(const detail::Dense<T>& x) {
  return detail::sum_input<T>(detail::Access::input(x));
}
template <class T>
[[nodiscard]] SHOAL_INLINED inline T accu(const MatView<T>& x) {
  return detail::sum_input<T>(detail::Access::input(x));
}
template <class T>
[[nodiscard]] T accu(const Mat<T>& x) {
  return detail::sum_input<T>(detail::Access::input(x));
}

/// The only element.
template <class T>
[[nodiscard]] T as_scalar(const detail::Dense<T>& x) {
  return static_cast<T>(detail::as_scalar(detail::Access::array(x)));
}

/// The shapes may differ, but not the number of elements.
template <class T>
[[nodiscard]] T dot(const MatExpr<T>& a, const MatExpr<T>& b) {
  return static_cast<T>(detail::dot(detail::Access::array(a), detail::Access::array(b)));
}

template <class T>
[[nodiscard]] T dot(const MatView<T>& a, const MatView<T>& b) {
  return detail::dot_of_stored<T>(a, b);
}
template <class T>
[[nodiscard]] T dot(const Mat<T>& a, const Mat<T>& b) {
  return detail::dot_of_stored<T>(a, b);
}

template <class T>
[[nodiscard]] T trace(const MatExpr<T>& x) {
  return accu(x.diag());
}

/// "fro", "inf", 1, or for a vector 2.
template <class T>
[[nodiscard]] T norm(const MatExpr<T>& x, std::string_view kind) {
  return static_cast<T>(detail::norm(detail::Access::array(x), kind));
}
template <class T>
[[nodiscard]] T norm(const MatExpr<T>& x, int p = 2) {
  return static_cast<T>(detail::norm(detail::Access::array(x), p));
}
template <class T>
[[nodiscard]] T norm(const Mat<T>& x, int p = 2) {
  if (p == 2 && (x.n_cols == 1 || x.n_rows == 1)) {
    const double length = std::sqrt(static_cast<double>(accu(square(x))));
    if (detail::has_safe_squares(length, detail::kElement<T>)) return static_cast<T>(length);
  }
  return norm(static_cast<const MatExpr<T>&>(x), p);
}

}  // namespace shoal
