#pragma once

#include <string>
#include <string_view>

#include "backend/matrix/backend.h"
#include "shoal/matrix/build.h"

namespace shoal::detail {

/// Rows, columns or slices, for a `dim` of 0, 1 or 2.
inline Index& along(Size& size, Index dim) {
  return dim == 0 ? size.rows : dim == 1 ? size.cols : size.slices;
}
inline Index along(const Size& size, Index dim) {
  return dim == 0 ? size.rows : dim == 1 ? size.cols : size.slices;
}

/// "3x4" or "3x4x5".
std::string describe(const Size& size);

/// Throws if a side is negative, or no memory could hold the elements.
void require_possible(const Size& size);

/// The number of elements of a possible size.
inline Index checked_count(const Size& size) {
  constexpr std::uint64_t kSafeSide = 1 << 18;
  if (static_cast<std::uint64_t>(size.rows | size.cols | size.slices) >= kSafeSide)
    require_possible(size);
  return size.rows * size.cols * size.slices;
}

/// `what` names the operation in the error.
[[noreturn]] void refuse_devices(std::string_view what, const Backend& a, const Backend& b);

inline void require_one_device(std::string_view what, const Array& a, const Array& b) {
  if (a.backend != b.backend) refuse_devices(what, *a.backend, *b.backend);
}

/// One operand. It takes over one use of `memory`.
SHOAL_INLINED inline Array leaf(const Backend& backend, const Size& size, const Strided& place,
                                Memory* memory = nullptr, Ownership ownership = Ownership::owned) {
  Array result(&backend, !backend.gpu(), size, size.rows * size.cols * size.slices);
  result.host = backend.gpu() ? nullptr : place.data;
  result.n_operands = result.n_steps = 1;
  result.is_flat = place.is_flat(result.rows(), result.cols());
  result.ownership = ownership;
  result.operands[0].set(place, memory, 0);
  return result;
}

Array constant(const Array& like, double value);

Array transpose(const Array& x);

/// `vector` as each column (dim 0) or row (dim 1) of a matrix of the size of `like`.
Array spread(const Array& like, const Array& vector, int dim);

/// Element (r, c) is r row_step + c col_step.
Array ramp(const Array& like, Index row_step, Index col_step);

/// A part of the matrix in which a cube's slices lie side by side. It is not checked.
Array block(const Array& x, Index row, Index col, const Size& size);

}  // namespace shoal::detail
