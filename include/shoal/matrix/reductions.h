#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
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

}  // namespace detail

// One number for each column (dim 0), each row (dim 1) or each place in a cube's slices (dim 2).
// The result stays on the device. Indices come in the type of the elements.
#define SHOAL_REDUCTION(name)                                                                  \
  template <detail::Shaped X, std::integral Dim>                                               \
  [[nodiscard]] auto name(const X& x, Dim dim) {                                               \
    return detail::owner<X>(                                                                   \
        detail::reduce(detail::Statistic::name, detail::Access::array(x), std::int64_t(dim))); \
  }                                                                                            \
  template <detail::Shaped X>                                                                  \
  [[nodiscard]] auto name(const X& x) {                                                        \
    return name(x, detail::dim_or_usual(x, {}));                                               \
  }
SHOAL_REDUCTION(sum)
SHOAL_REDUCTION(prod)
SHOAL_REDUCTION(mean)
SHOAL_REDUCTION(min)
SHOAL_REDUCTION(max)
SHOAL_REDUCTION(index_min)
SHOAL_REDUCTION(index_max)
#undef SHOAL_REDUCTION

/// Over n - 1, or with `norm_type` 1 over n.
template <detail::Shaped X>
[[nodiscard]] auto var(const X& x, std::int64_t norm_type = 0,
                       std::optional<std::int64_t> dim = {}) {
  return detail::owner<X>(detail::reduce(detail::variance_of_kind(norm_type),
                                         detail::Access::array(x), detail::dim_or_usual(x, dim)));
}

template <detail::Shaped X>
[[nodiscard]] auto stddev(const X& x, std::int64_t norm_type = 0,
                          std::optional<std::int64_t> dim = {}) {
  return sqrt(var(x, norm_type, dim)).eval();
}

// The rest wait for a GPU, and fetch one number from it.

template <class T>
[[nodiscard]] T accu(const detail::Dense<T>& x) {
  return static_cast<T>(detail::reduce_all(detail::Statistic::sum, detail::Access::array(x)));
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
  return norm(x, std::to_string(p));
}

}  // namespace shoal
