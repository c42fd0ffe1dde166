// A matrix times a vector. Each element is used once, so the matrix is read where it lies.

#if defined(SHOAL_MATRIX_MULTIPLY_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_MATRIX_MULTIPLY_VECTOR_INL_H
#undef SHOAL_MATRIX_MULTIPLY_VECTOR_INL_H
#else
#define SHOAL_MATRIX_MULTIPLY_VECTOR_INL_H
#endif

#include <algorithm>

#include <hwy/highway.h>

#include "backend/matrix/multiply-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::detail::HWY_NAMESPACE {

/// Adds Cols columns, each times its weight, to `out`.
template <int Cols, class T>
HWY_INLINE void add_columns(const T* HWY_RESTRICT a, Index step, const T* HWY_RESTRICT weights,
                            Index rows, T* HWY_RESTRICT out) {
  const auto add = [&](auto d, Index row) HWY_ATTR {
    auto sum = hn::Mul(hn::LoadU(d, a + row), hn::Set(d, weights[0]));
    SHOAL_UNROLL_TILE for (int c = 1; c < Cols; ++c) sum =
        hn::MulAdd(hn::LoadU(d, a + c * step + row), hn::Set(d, weights[c]), sum);
    hn::StoreU(hn::Add(hn::LoadU(d, out + row), sum), d, out + row);
  };
  constexpr Index kStep = hn::MaxLanes(hn::ScalableTag<T>());
  Index row = 0;
  for (; row + kStep <= rows; row += kStep) add(hn::ScalableTag<T>(), row);
  for (; row < rows; ++row) add(hn::CappedTag<T, 1>(), row);
}

/// The dot products of `b` with up to four rows.
template <class T>
HWY_INLINE void dot_rows(const T* a, Index step, Index rows, const T* b, Index depth, T* out) {
  const hn::ScalableTag<T> d;
  constexpr Index kStep = hn::MaxLanes(hn::ScalableTag<T>());
  const T* lines[4];
  hn::Vec<decltype(d)> sums[4];
  SHOAL_UNROLL_TILE for (Index r = 0; r < 4; ++r) {
    lines[r] = a + std::min(r, rows - 1) * step;
    sums[r] = hn::Zero(d);
  }
  const Index whole = depth - depth % kStep;
  for (Index i = 0; i < whole; i += kStep) {
    const auto x = hn::LoadU(d, b + i);
    SHOAL_UNROLL_TILE for (int r = 0; r < 4; ++r) sums[r] =
        hn::MulAdd(hn::LoadU(d, lines[r] + i), x, sums[r]);
  }
  SHOAL_UNROLL_TILE for (int r = 0; r < 4; ++r) {
    T total = hn::GetLane(hn::SumOfLanes(d, sums[r]));
    for (Index i = whole; i < depth; ++i) total += lines[r][i] * b[i];
    if (r < rows) out[r] = total;
  }
}

template <class T>
void multiply_vector(const Multiplication& args) {
  const auto* a = static_cast<const T*>(args.a.data);
  const auto* b = static_cast<const T*>(args.b.data);
  auto* out = static_cast<T*>(args.out.data);
  if (args.a.col_step == 1) {
    const Index step = args.a.row_step;
    for (Index row = 0; row < args.rows; row += 4)
      dot_rows(a + row * step, step, args.rows - row, b, args.depth, out + row);
    return;
  }
  const Index step = args.a.col_step;
  std::fill_n(out, args.rows, T{});
  Index col = 0;
  for (; col + 6 <= args.depth; col += 6)
    add_columns<6>(a + col * step, step, b + col, args.rows, out);
  for (; col < args.depth; ++col) add_columns<1>(a + col * step, step, b + col, args.rows, out);
}

}  // namespace shoal::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
