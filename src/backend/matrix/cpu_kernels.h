#pragma once

#include "backend/matrix/element_pass.h"

namespace shoal::detail {

/// The loops over elements, in one instruction set. Nothing need be aligned.
template <class T>
struct CpuKernels {
  /// Those of the best instruction set that this CPU has.
  static const CpuKernels& best();

  /// out = op(a, b), where an op of one operand ignores `b`. `out` may be either of them.
  void (*map)(Op op, const T* a, const T* b, T* out, Index count);
  /// Both have memory, and lie apart.
  void (*copy)(const Strided& from, const Strided& to, Index rows, Index cols);
  /// Folds each column of packed elements into its total, or each row.
  void (*fold)(Fold fold, bool each_row, const T* x, Index rows, Index cols, double* totals);
  /// The order of a sum depends on its length alone.
  void (*multiply)(const Multiplication& args);
  /// For a product of one column, whose `a` has a step of 1 and whose `b` is packed.
  void (*multiply_vector)(const Multiplication& args);
};

template <>
const CpuKernels<float>& CpuKernels<float>::best();
template <>
const CpuKernels<double>& CpuKernels<double>::best();

}  // namespace shoal::detail
