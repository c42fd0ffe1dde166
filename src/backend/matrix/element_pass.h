#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "backend/matrix/operations.h"

namespace shoal::detail {

/// One pass over the elements of an Array, as a GPU's kernel takes it.
struct ElementPass {
  Index rows;
  Index cols;
  /// For a stack machine. Each Op::load takes the next operand.
  std::vector<Op> steps;
  std::array<Strided, kMostOperands> operands{};
  int n_operands;
  Strided out{};  ///< Left as it is for a reduction.

  explicit ElementPass(const Array& x) : rows(x.rows()), cols(x.cols()), n_operands(x.n_operands) {
    for (int i = 0; i < n_operands; ++i) {
      operands[i] = x.operands[i].place;
      steps.push_back(Op::load);
      for (std::uint64_t ops = x.operands[i].ops; ops != 0; ops >>= kOpBits)
        steps.push_back(first_op(ops));
    }
  }

  /// Makes it one column if that visits the same elements in the same order.
  void straighten() {
    const std::span in(operands.data(), n_operands);
    if (rows == 1) {
      std::swap(rows, cols);
      for (Strided& x : in) x = x.transposed();
      out = out.transposed();
    }
    const auto runs_on = [&](const Strided& x) { return x.col_step == rows * x.row_step; };
    bool is_straight = runs_on(out);
    for (const Strided& x : in) is_straight = is_straight && runs_on(x);
    if (is_straight) rows *= std::exchange(cols, 1);
  }

  [[nodiscard]] bool is_crosswise() const {
    bool found = out.is_crosswise();
    for (int i = 0; i < n_operands; ++i) found = found || operands[i].is_crosswise();
    return found && cols > 1;
  }
};

}  // namespace shoal::detail
