// Reductions. They run in double, so that long sums of floats do not stall.

#if defined(SHOAL_MATRIX_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHOAL_MATRIX_FOLD_INL_H
#undef SHOAL_MATRIX_FOLD_INL_H
#else
#define SHOAL_MATRIX_FOLD_INL_H
#endif

#include <array>
#include <type_traits>

#include <hwy/highway.h>

#include "backend/matrix/cpu_kernels.h"

HWY_BEFORE_NAMESPACE();
namespace shoal::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// folded_in() for vectors.
template <Fold Kind, class V>
HWY_INLINE V lanes_folded_in(V total, V x) {
  if constexpr (Kind == Fold::sum) {
    return total + x;
  } else if constexpr (Kind == Fold::prod) {
    return total * x;
  } else {
    return hn::IfThenElse(Kind == Fold::min ? hn::Lt(x, total) : hn::Gt(x, total), x, total);
  }
}

template <Fold Kind, class T>
HWY_NOINLINE void fold_as(bool each_row, const T* x, Index rows, Index cols, double* totals) {
  const hn::ScalableTag<double> d;
  constexpr Index kStep = hn::MaxLanes(hn::ScalableTag<double>());
  const auto load = [&](const T* from) HWY_ATTR {
    if constexpr (std::is_same_v<T, double>) {
      return hn::LoadU(d, from);
    } else {
      return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, decltype(d)>(), from));
    }
  };
  for (Index col = 0; col < cols; ++col, x += rows) {
    Index row = 0;
    if (each_row) {
      for (; row + kStep <= rows; row += kStep)
        hn::StoreU(lanes_folded_in<Kind>(hn::LoadU(d, totals + row), load(x + row)), d,
                   totals + row);
      for (; row < rows; ++row) totals[row] = folded_in<Kind>(totals[row], x[row]);
      continue;
    }
    double total = totals[col];
    if (rows >= kShortestVectorFold) {
      auto a = hn::Set(d, start_of(Kind)), b = a, c = a, e = a;
      for (; row + 4 * kStep <= rows; row += 4 * kStep) {
        a = lanes_folded_in<Kind>(a, load(x + row));
        b = lanes_folded_in<Kind>(b, load(x + row + kStep));
        c = lanes_folded_in<Kind>(c, load(x + row + 2 * kStep));
        e = lanes_folded_in<Kind>(e, load(x + row + 3 * kStep));
      }
      for (; row + kStep <= rows; row += kStep) a = lanes_folded_in<Kind>(a, load(x + row));
      double lanes[kStep];
      hn::StoreU(lanes_folded_in<Kind>(lanes_folded_in<Kind>(a, b), lanes_folded_in<Kind>(c, e)), d,
                 lanes);
      for (const double lane : lanes) total = folded_in<Kind>(total, lane);
    }
    for (; row < rows; ++row) total = folded_in<Kind>(total, x[row]);
    totals[col] = total;
  }
}

template <class T>
void fold_block(Fold fold, bool each_row, const T* x, Index rows, Index cols, double* totals) {
  constexpr std::array kFolds{fold_as<Fold::sum, T>, fold_as<Fold::prod, T>, fold_as<Fold::min, T>,
                              fold_as<Fold::max, T>};
  kFolds[static_cast<int>(fold)](each_row, x, rows, cols, totals);
}

}  // namespace shoal::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
