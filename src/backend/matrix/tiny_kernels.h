// Products and folds of so few elements that choosing an instruction set would take longer.

#pragma once

#include <array>
#include <utility>

#include "backend/matrix/operations.h"

namespace shoal::detail {

/// The longest side that multiply_tiny() takes.
constexpr Index kTinySide = 4;

template <class T, int Rows, int Depth>
void multiply_unrolled(const Multiplication& args) {
  T a[Depth][Rows];
  SHOAL_UNROLL_TILE for (int k = 0; k < Depth; ++k) {
    SHOAL_UNROLL_TILE for (int r = 0; r < Rows; ++r) a[k][r] =
        static_cast<const T*>(args.a.data)[r * args.a.row_step + k * args.a.col_step];
  }
  for (Index col = 0; col < args.cols; ++col) {
    const T* b = static_cast<const T*>(args.b.data) + col * args.b.col_step;
    T sums[Rows]{};
    SHOAL_UNROLL_TILE for (int k = 0; k < Depth; ++k) {
      const T weight = b[k * args.b.row_step];
      SHOAL_UNROLL_TILE for (int r = 0; r < Rows; ++r) sums[r] += a[k][r] * weight;
    }
    T* out = static_cast<T*>(args.out.data) + col * Rows;
    SHOAL_UNROLL_TILE for (int r = 0; r < Rows; ++r) out[r] = sums[r];
  }
}

template <class T>
void multiply_tiny(const Multiplication& args) {
  static constexpr auto kBySize = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{multiply_unrolled<T, I / kTinySide + 1, I % kTinySide + 1>...};
  }
  (std::make_integer_sequence<int, kTinySide * kTinySide>());
  kBySize[(args.rows - 1) * kTinySide + args.depth - 1](args);
}

/// Folds each of `count` columns of `x`, one element after another.
template <Fold Kind, class T>
void fold_columns(const Strided& x, Index length, Index count, double divisor, T* totals) {
  for (Index col = 0; col < count; ++col) {
    const T* column = static_cast<const T*>(x.data) + col * x.col_step;
    double total = start_of(Kind);
    for (Index row = 0; row < length; ++row)
      total = folded_in<Kind>(total, column[row * x.row_step]);
    totals[col] = static_cast<T>(divisor == 1 ? total : total / divisor);
  }
}

template <class T>
SHOAL_INLINED inline void fold_tiny(Fold fold, const Strided& x, Index length, Index count,
                                    double divisor, T* totals) {
  static constexpr std::array kByKind{fold_columns<Fold::sum, T>, fold_columns<Fold::prod, T>,
                                      fold_columns<Fold::min, T>, fold_columns<Fold::max, T>};
  kByKind[static_cast<int>(fold)](x, length, count, divisor, totals);
}

}  // namespace shoal::detail
