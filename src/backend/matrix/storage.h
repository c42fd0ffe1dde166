#pragma once

#include "backend/matrix/expression.h"

namespace shoal::detail {

/// A new owner, uninitialised.
SHOAL_INLINED inline Array allocate(const Backend& backend, const Size& size) {
  const Index count = checked_count(size);
  const Allocation made = count > 0 ? backend.allocate(count) : Allocation{};
  return leaf(backend, size, {made.data, 1, size.rows}, made.memory);
}

/// The memory of a packed `x`, under another size with as many elements.
Array relabel(const Array& x, const Size& size);

/// A new owner on that back end, which has the same type of element.
Array transfer(const Array& x, const Backend& to);

/// write() for a value that is known to fit, and to lie apart from the view's elements.
inline void write_apart(const Array& view, const Array& value) {
  if (view.count() > 0) view.backend->map(value, view.place());
}

}  // namespace shoal::detail
