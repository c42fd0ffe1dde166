#pragma once

#include "backend/matrix/expression.h"

namespace shoal::detail {

/// A new owner, uninitialised.
Array allocate(const Backend& backend, const Size& size);

/// `x` if it is stored, else a copy.
Array stored(const Array& x);

/// The memory of a packed `x`, under another size with as many elements.
Array relabel(const Array& x, const Size& size);

/// A new owner on that back end, which has the same type of element.
Array transfer(const Array& x, const Backend& to);

/// write() for a value that is known to fit, and to lie apart from the view's elements.
void write_apart(const Expression& view, const Expression& value);

}  // namespace shoal::detail
