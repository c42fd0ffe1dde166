#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "shoal/matrix/elementwise.h"
#include "shoal/matrix/mat.h"

namespace shoal {

// One number for each column (dim 0), each row (dim 1) or each place in a cube's slices (dim 2).
// The result stays on the device. Indices come in the type of the elements.
#define SHOAL_REDUCTION(name)                                                                  \
  template <detail::Shaped X, std::integral Dim = int>                                         \
  [[nodiscard]] auto name(const X& x, Dim dim = 0) {                                           \
    return detail::owner<X>(                                                                   \
        detail::reduce(detail::Statistic::name, detail::Access::array(x), std::int64_t(dim))); \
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
[[nodiscard]] auto var(const X& x, std::int64_t norm_type = 0, std::int64_t dim = 0) {
  return detail::owner<X>(
      detail::reduce(detail::variance_of_kind(norm_type), detail::Access::array(x), dim));
}

template <detail::Shaped X>
[[nodiscard]] auto stddev(const X& x, std::int64_t norm_type = 0, std::int64_t dim = 0) {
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
