// The product of matrices so small that packing them would take longer than multiplying.

#if defined(SHOAL_MATRIX_MULTIPLY_SMALL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_MATRIX_MULTIPLY_SMALL_INL_H
#undef SHOAL_MATRIX_MULTIPLY_SMALL_INL_H
#else
#define SHOAL_MATRIX_MULTIPLY_SMALL_INL_H
#endif

#include <algorithm>

#include <hwy/highway.h>

#include "backend/matrix/cpu_kernels.h"
#include "backend/matrix/multiply-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::detail::HWY_NAMESPACE {

/// Takes tiles of two vectors by Cols columns. A vector or a tile that would cross an edge moves
/// back, and works out some elements again. `a` has a row step of 1.
template <class T, int Cols, Index Lanes>
HWY_NOINLINE void multiply_tiles(const Multiplication& args) {
  const hn::CappedTag<T, Lanes> d;
  const auto* a = static_cast<const T*>(args.a.data);
  const Index a_step = args.a.col_step;
  const Index rows = args.rows;
  const Index cols = args.cols;
  const Index b_down = args.b.row_step;
  const Index b_across = args.b.col_step;
  const Index out_step = args.out.col_step;
  for (Index wanted = 0; wanted < cols; wanted += Cols) {
    const Index col = std::min(wanted, cols - Cols);
    for (Index row = 0; row < rows; row += 2 * Lanes) {
      const Index upper = std::min(row, rows - Lanes);
      const Index lower = std::min(row + Lanes, rows - Lanes);
      hn::Vec<decltype(d)> sums[Cols][2];
      SHOAL_UNROLL_TILE for (int c = 0; c < Cols; ++c) sums[c][0] = sums[c][1] = hn::Zero(d);
      const T* b = static_cast<const T*>(args.b.data) + col * b_across;
      for (Index left = args.depth, in_a = 0, in_b = 0; left > 0;
           --left, in_a += a_step, in_b += b_down) {
        const auto x = hn::LoadU(d, a + upper + in_a);
        const auto y = hn::LoadU(d, a + lower + in_a);
        SHOAL_UNROLL_TILE for (int c = 0; c < Cols; ++c) {
          const auto weight = hn::Set(d, b[c * b_across + in_b]);
          sums[c][0] = hn::MulAdd(x, weight, sums[c][0]);
          sums[c][1] = hn::MulAdd(y, weight, sums[c][1]);
        }
      }
      T* out = static_cast<T*>(args.out.data) + col * out_step;
      SHOAL_UNROLL_TILE for (int c = 0; c < Cols; ++c) {
        hn::StoreU(sums[c][0], d, out + c * out_step + upper);
        hn::StoreU(sums[c][1], d, out + c * out_step + lower);
      }
    }
  }
}

/// With the widest vectors that fit.
template <class T, int Cols, Index Lanes = hn::MaxLanes(hn::ScalableTag<T>())>
HWY_INLINE void multiply_narrowed(const Multiplication& args) {
  if constexpr (Lanes > 1) {
    if (args.rows < Lanes) return multiply_narrowed<T, Cols, Lanes / 2>(args);
  }
  multiply_tiles<T, Cols, Lanes>(args);
}

template <class T>
void multiply_small(const Multiplication& args) {
  if (args.a.row_step != 1) {
    T packed[kMostSmallFactor];
    Multiplication straight = args;
    straight.a = {packed, 1, args.rows};
    copy_strided<T>(args.a, straight.a, args.rows, args.depth);
    return multiply_small<T>(straight);
  }
  if (args.cols >= 4) return multiply_narrowed<T, 4>(args);
  if (args.cols == 3) return multiply_narrowed<T, 3>(args);
  multiply_narrowed<T, 1>(args);
}

}  // namespace shoal::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
