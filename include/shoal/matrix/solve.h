#pragma once

#include <concepts>

#include "shoal/error.h"
#include "shoal/matrix/vec.h"

namespace shoal {

/// The values of a linear system allow no solution.
class SHOAL_API SolveError : public Error {
 public:
  using Error::Error;
};

/// The x for which a x = b, with a column for each of b's. For a tall `a` it has the least squared
/// error, and for a wide one the least norm. It is worked out on the CPU in double, and returned on
/// the device of the operands.
///
/// Throws a SolveError if `a` lacks full rank, or either operand or the result is not finite.
template <class T>
[[nodiscard]] Mat<T> solve(const MatExpr<T>& a, const MatExpr<T>& b) {
  return SHOAL_MAKE(Mat<T>, detail::solve(detail::Access::array(a), detail::Access::array(b)));
}

template <class T, std::derived_from<MatExpr<T>> B>
requires(B::kShape == detail::Shape::column)
    [[nodiscard]] Col<T> solve(const MatExpr<T>& a, const B& b) {
  return SHOAL_MAKE(Col<T>, detail::solve(detail::Access::array(a), detail::Access::array(b)));
}

/// Returns false, and leaves `x` as it was, if the values allow no solution. A wrong size or device
/// still throws.
template <class T>
bool solve(Mat<T>& x, const MatExpr<T>& a, const MatExpr<T>& b) {
  try {
    x = solve(a, b);
    return true;
  } catch (const SolveError&) {
    return false;
  }
}

}  // namespace shoal
