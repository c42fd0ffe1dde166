#pragma once

#include <span>

#include "base/index.h"

// Matrices here are the lower triangles of row-major squares; the rest is neither read nor written.

namespace shoal {

/// Replaces a symmetric matrix by L, where L L^T was the matrix. Returns false, leaving rubbish, if
/// it is not positive definite.
bool factorise(std::span<double> matrix, Index size);

/// Replaces `vector` by x, where L L^T x was the vector.
void solve_factorised(std::span<const double> factor, std::span<double> vector);

}  // namespace shoal
