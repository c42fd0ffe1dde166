#pragma once

#include <array>
#include <limits>
#include <span>
#include <utility>

#include "base/index.h"
#include "shoal/matrix/detail.h"

namespace shoal::detail {

/// The most that one pass takes. kernels/mat_map.cl has as many parameters.
constexpr int kMostOperands = 12;
constexpr int kMostSteps = 32;

constexpr bool is_binary(Op op) {
  return op >= Op::add && op <= Op::not_equal;
}

/// A matrix whose element (r, c) is data[r row_step + c col_step]. A step of 0 repeats it.
///
/// Without `data` the element is that index plus `value`: a constant, or a ramp.
struct Strided {
  void* data = nullptr;
  Index row_step = 0;
  Index col_step = 0;
  double value = 0;

  [[nodiscard]] bool is_constant() const {
    return data == nullptr && row_step == 0 && col_step == 0;
  }
  /// Whether rows x cols of it follow one another in column-major order.
  [[nodiscard]] bool is_packed(Index rows, Index cols) const {
    return (rows <= 1 || row_step == 1) && (cols <= 1 || col_step == rows);
  }
  /// Whether neighbours in memory lie along a row, as in a transpose.
  [[nodiscard]] bool is_crosswise() const {
    return data != nullptr && col_step > 0 && col_step < row_step;
  }
  [[nodiscard]] Strided transposed() const { return {data, col_step, row_step, value}; }
  /// From that element on, where each has `width` bytes.
  [[nodiscard]] Strided from(Index row, Index col, Index width) const {
    const Index index = row * row_step + col * col_step;
    if (data != nullptr) return {static_cast<char*>(data) + index * width, row_step, col_step};
    return {nullptr, row_step, col_step, index == 0 ? value : value + static_cast<double>(index)};
  }
};

/// One pass over the elements of some operands, none of them empty.
struct ElementPass {
  Index rows = 0;
  Index cols = 0;
  /// For a stack machine. Each Op::load takes the next operand.
  std::span<const Op> steps;
  std::array<Strided, kMostOperands> operands{};
  int n_operands = 0;
  Strided out{};  ///< Left as it is for a reduction.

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

/// `min` and `max` pass over NaN. kernels/mat_fold.cl knows these by number.
enum class Fold { sum, prod, min, max };

/// The fold of no elements.
constexpr double start_of(Fold fold) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return std::array{0.0, 1.0, kInfinity, -kInfinity}[static_cast<int>(fold)];
}

/// What a reduction leaves: a number for each column, for each row, or one in all.
enum class ReduceTo { columns, rows, one };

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
