#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backend/matrix/backend.h"

namespace shoal::detail {

struct Operand {
  Strided place;
  std::shared_ptr<void> memory{};  ///< Null if there is none, or it is borrowed.
};

/// Whose memory a Mat or Cube has. `fixed` is borrowed and never let go.
enum class Ownership { owned, borrowed, fixed };

/// An element-wise function of strided operands. A stored matrix is the simplest: one load.
///
/// Transposing it, taking part of it and repeating it only move the operands, so they cost nothing
/// and fuse with the arithmetic.
struct Expression {
  const Backend* backend = nullptr;
  Size size;
  std::vector<Operand> operands;
  std::array<Op, kMostSteps> steps{Op::load};
  int n_steps = 1;
  Ownership ownership = Ownership::owned;

  [[nodiscard]] Index rows() const { return size.rows; }
  /// Those of all the slices.
  [[nodiscard]] Index cols() const { return size.cols * size.slices; }
  [[nodiscard]] Index count() const { return rows() * cols(); }

  [[nodiscard]] const Strided& place() const { return operands.front().place; }
  [[nodiscard]] bool is_stored() const { return n_steps == 1 && place().data != nullptr; }
  [[nodiscard]] bool is_packed() const { return is_stored() && place().is_packed(rows(), cols()); }
  /// Valid for as long as the expression.
  [[nodiscard]] ElementPass pass() const;
};

/// Rows, columns or slices, for a `dim` of 0, 1 or 2.
Index& along(Size& size, Index dim);
Index along(const Size& size, Index dim);

/// "3x4" or "3x4x5".
std::string describe(const Size& size);

/// The number of elements. Throws if a side is negative, or no memory could hold them.
Index checked_count(const Size& size);

/// `what` names the operation in the error.
void require_one_device(std::string_view what, const Expression& a, const Expression& b);

Array leaf(const Backend& backend, const Size& size, Operand operand,
           Ownership ownership = Ownership::owned);

/// Element (r, c) is r row_step + c col_step.
Array ramp(const Array& like, Index row_step, Index col_step);

/// A part of the matrix in which a cube's slices lie side by side. It is not checked.
Array block(const Array& x, Index row, Index col, const Size& size);

}  // namespace shoal::detail
