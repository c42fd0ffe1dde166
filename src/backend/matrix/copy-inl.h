// Copies between any strides.

#if defined(SHOAL_MATRIX_COPY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_MATRIX_COPY_INL_H
#undef SHOAL_MATRIX_COPY_INL_H
#else
#define SHOAL_MATRIX_COPY_INL_H
#endif

#include <hwy/highway.h>

#include "backend/matrix/operations.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Copies each column as vectors of at most Lanes, the last of which may overlap its neighbour. A
/// source that `repeats` has one element for each column.
template <class T, Index Lanes = hn::MaxLanes(hn::ScalableTag<T>())>
void copy_columns(const T* from, Index from_step, bool repeats, T* to, Index to_step, Index rows,
                  Index cols) {
  if constexpr (Lanes > 1) {
    if (rows < Lanes)
      return copy_columns<T, Lanes / 2>(from, from_step, repeats, to, to_step, rows, cols);
  }
  const hn::CappedTag<T, Lanes> d;
  const Index last = rows - Lanes;
  for (Index col = 0; col < cols; ++col) {
    const T* x = from + col * from_step;
    T* y = to + col * to_step;
    if (repeats) {
      const auto value = hn::Set(d, *x);
      for (Index row = 0; row < last; row += Lanes) hn::StoreU(value, d, y + row);
      hn::StoreU(value, d, y + last);
    } else {
      for (Index row = 0; row < last; row += Lanes) hn::StoreU(hn::LoadU(d, x + row), d, y + row);
      hn::StoreU(hn::LoadU(d, x + last), d, y + last);
    }
  }
}

/// Copies four lines of `from`, which are `from_step` apart, into four rows of `to`.
template <class T>
HWY_INLINE void transpose_four(const T* from, Index from_step, T* to, Index to_step, Index cols) {
  Index col = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::Full128<T> d;
  const auto line = [&](Index i) HWY_ATTR { return hn::LoadU(d, from + i * from_step + col); };
  const auto pair = [&](auto x, auto y, T* first, T* second) HWY_ATTR {
    hn::StoreU(hn::InterleaveLower(d, x, y), d, first);
    hn::StoreU(hn::InterleaveUpper(d, x, y), d, second);
  };
  for (constexpr Index kStep = 16 / sizeof(T); col + kStep <= cols; col += kStep) {
    T* y = to + col * to_step;
    const auto a = line(0), b = line(1), c = line(2), e = line(3);
    if constexpr (kStep == 4) {
      pair(hn::InterleaveLower(d, a, c), hn::InterleaveLower(d, b, e), y, y + to_step);
      pair(hn::InterleaveUpper(d, a, c), hn::InterleaveUpper(d, b, e), y + 2 * to_step,
           y + 3 * to_step);
    } else {
      pair(a, b, y, y + to_step);
      pair(c, e, y + 2, y + to_step + 2);
    }
  }
#endif
  for (; col < cols; ++col) {
    for (Index i = 0; i < 4; ++i) to[i + col * to_step] = from[i * from_step + col];
  }
}

template <class T>
HWY_NOINLINE void copy_strided(const Strided& from, const Strided& to, Index rows, Index cols) {
  if (to.row_step != 1 && to.col_step == 1)
    return copy_strided<T>(from.transposed(), to.transposed(), cols, rows);
  const auto* x = static_cast<const T*>(from.data);
  auto* y = static_cast<T*>(to.data);
  if (to.row_step == 1 && from.row_step <= 1)
    return copy_columns(x, from.col_step, from.row_step == 0, y, to.col_step, rows, cols);

  Index done = 0;
  if (to.row_step == 1 && from.col_step == 1) {
    for (; done + 4 <= rows; done += 4)
      transpose_four(x + done * from.row_step, from.row_step, y + done, to.col_step, cols);
  }
  for (Index col = 0; col < cols && done < rows; ++col) {
    for (Index row = done; row < rows; ++row)
      y[row * to.row_step + col * to.col_step] = x[row * from.row_step + col * from.col_step];
  }
}

}  // namespace shoal::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
