// The same elements in another arrangement.

#pragma once

#include <cstdint>

#include "shoal/matrix/cube.h"

namespace shoal {

template <class T>
[[nodiscard]] MatExpr<T> trans(const MatExpr<T>& x) {
  return x.t();
}

/// Takes the elements in column-major order, and adds zeros. A whole Mat or Cube is not copied if
/// the number of elements stays.
template <class T>
[[nodiscard]] MatExpr<T> reshape(const detail::Dense<T>& x, std::int64_t rows, std::int64_t cols) {
  return detail::expression<MatExpr<T>>(detail::reshape(detail::Access::array(x), {rows, cols}));
}
template <class T>
[[nodiscard]] CubeExpr<T> reshape(const detail::Dense<T>& x, std::int64_t rows, std::int64_t cols,
                                  std::int64_t slices) {
  return detail::expression<CubeExpr<T>>(
      detail::reshape(detail::Access::array(x), {rows, cols, slices, true}));
}

/// One column of the columns.
template <class T>
[[nodiscard]] MatExpr<T> vectorise(const detail::Dense<T>& x) {
  return reshape(x, x.n_elem, 1);
}
/// With `dim` 1, one row of the rows.
template <class T>
[[nodiscard]] MatExpr<T> vectorise(const MatExpr<T>& x, std::int64_t dim) {
  if (dim != 0 && dim != 1) throw UsageError("vectorise takes a dim of 0 or 1");
  return dim == 0 ? vectorise(x) : reshape(x.t(), 1, x.n_elem);
}

/// A column that is repeated across, or a row down, is not copied.
template <class T>
[[nodiscard]] MatExpr<T> repmat(const MatExpr<T>& x, std::int64_t down, std::int64_t across) {
  return detail::expression<MatExpr<T>>(detail::repeat(detail::Access::array(x), down, across));
}

// Two or more, one below another (cols, vert), side by side (rows, horiz), or cubes one behind
// another (slices). One that is 0 x 0 is passed over.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SHOAL_JOIN(name, Part, dim)                                                            \
  template <class T, class... More>                                                            \
  [[nodiscard]] auto name(const Part<T>& first, const Part<T>& second, const More&... more) {  \
    using detail::Access;                                                                      \
    return detail::owner<Part<T>>(detail::join(                                                \
        {Access::array(first), Access::array(second), Access::array<Part<T>>(more)...}, dim)); \
  }
// NOLINTEND(bugprone-macro-parentheses)
SHOAL_JOIN(join_cols, MatExpr, 0)
SHOAL_JOIN(join_vert, MatExpr, 0)
SHOAL_JOIN(join_rows, MatExpr, 1)
SHOAL_JOIN(join_horiz, MatExpr, 1)
SHOAL_JOIN(join_slices, CubeExpr, 2)
#undef SHOAL_JOIN

}  // namespace shoal
