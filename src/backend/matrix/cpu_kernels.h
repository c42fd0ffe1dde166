#pragma once

#include "backend/matrix/operations.h"

namespace shoal::detail {

constexpr Index kMostSmallFactor = 1024;
/// A shorter column is folded one element after another.
constexpr Index kShortestVectorFold = 16;

/// The loops over elements, in one instruction set. Nothing need be aligned.
template <class T>
struct CpuKernels {
  /// Those of the best instruction set that this CPU has.
  static const CpuKernels& best();

  /// Evaluates flat operands. `out` is one of them, or lies apart from them.
  void (*map)(const Operand* operands, int n_operands, T* out, Index count);
  /// Both have memory, and lie apart.
  void (*copy)(const Strided& from, const Strided& to, Index rows, Index cols);
  /// Folds each column of packed elements into its total, or each row.
  void (*fold)(Fold fold, bool each_row, const T* x, Index rows, Index cols, double* totals);
  /// The order of a sum depends on its length alone.
  void (*multiply)(const Multiplication& args);
  /// For an `a` of at most kMostSmallFactor elements.
  void (*multiply_small)(const Multiplication& args);
  /// For a product of one column, whose `a` has a step of 1 and whose `b` is packed.
  void (*multiply_vector)(const Multiplication& args);
};

template <>
const CpuKernels<float>& CpuKernels<float>::best();
template <>
const CpuKernels<double>& CpuKernels<double>::best();

}  // namespace shoal::detail
