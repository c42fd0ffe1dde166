// The terms that the devices' kernels share.

#pragma once

#include <cstdint>
#include <limits>

#include "base/index.h"
#include "shoal/matrix/detail.h"

// Small arrays stay in registers only if every loop over them is unrolled early.
#define SHOAL_UNROLL_TILE _Pragma("GCC unroll 6")

namespace shoal::detail {

constexpr bool is_binary(Op op) {
  return op >= Op::add && op <= Op::not_equal;
}

/// Of Operand::ops. It is Op::load if there are no more.
constexpr Op first_op(std::uint64_t ops) {
  return static_cast<Op>(ops & ((1U << kOpBits) - 1));
}
static_assert(static_cast<int>(Op::erf) < 1 << kOpBits);

/// `min` and `max` pass over NaN. kernels/mat_fold.cl knows these by number.
enum class Fold { sum, prod, min, max };

/// The fold of no elements.
constexpr double start_of(Fold fold) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return fold == Fold::sum    ? 0
         : fold == Fold::prod ? 1
         : fold == Fold::min  ? kInfinity
                              : -kInfinity;
}

/// Takes `x` into `total`.
template <Fold Kind>
constexpr double folded_in(double total, double x) {
  if (Kind == Fold::sum) return total + x;
  if (Kind == Fold::prod) return total * x;
  return (Kind == Fold::min ? x < total : x > total) ? x : total;
}

/// What a reduction leaves: a number for each column, or for each row.
enum class ReduceTo { columns, rows };

/// out = a b, where `a` is rows x depth and `b` is depth x cols. None of those is 0.
struct Multiplication {
  Index rows = 0;
  Index cols = 0;
  Index depth = 0;
  Strided a;
  Strided b;
  Strided out;  ///< Its row_step is 1.
};

}  // namespace shoal::detail
