// Products and folds of so few elements that choosing an instruction set would take longer.

#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "backend/matrix/operations.h"

namespace shoal::detail {

/// The longest side that multiply_tiny() takes.
constexpr Index kTinySide = 4;

constexpr bool are_tiny(Index rows, Index depth, Index cols) {
  // A side of 0 wraps round.
  return static_cast<std::uint64_t>((rows - 1) | (depth - 1) | (cols - 1)) < kTinySide;
}

template <class T, int Rows, int Depth>
void multiply_unrolled(const Strided& left, const Strided& right, Index cols, T* out) {
  T a[Depth][Rows];
  SHOAL_UNROLL_TILE for (int k = 0; k < Depth; ++k) {
    SHOAL_UNROLL_TILE for (int r = 0; r < Rows; ++r) a[k][r] =
        static_cast<const T*>(left.data)[r * left.row_step + k * left.col_step];
  }
  for (Index col = 0; col < cols; ++col, out += Rows) {
    const T* b = static_cast<const T*>(right.data) + col * right.col_step;
    T sums[Rows]{};
    SHOAL_UNROLL_TILE for (int k = 0; k < Depth; ++k) {
      const T weight = b[k * right.row_step];
      SHOAL_UNROLL_TILE for (int r = 0; r < Rows; ++r) sums[r] += a[k][r] * weight;
    }
    SHOAL_UNROLL_TILE for (int r = 0; r < Rows; ++r) out[r] = sums[r];
  }
}

template <class T>
void multiply_tiny(Index rows, Index depth, Index cols, const Strided& a, const Strided& b,
                   T* out) {
  static constexpr auto kBySize = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{multiply_unrolled<T, I / kTinySide + 1, I % kTinySide + 1>...};
  }
  (std::make_integer_sequence<int, kTinySide * kTinySide>());
  kBySize[(rows - 1) * kTinySide + depth - 1](a, b, cols, out);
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
