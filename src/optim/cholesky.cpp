#include "optim/cholesky.h"

#include <cmath>

// Eigen would size its blocks by this processor's caches, and blocks decide the order of sums.
#define EIGEN_NO_CPUID
#include <Eigen/Cholesky>

namespace shoal {

bool factorise(std::span<double> matrix, Index size) {
  using Square = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<Square> square(matrix.data(), size, size);
  const Eigen::LLT<Eigen::Ref<Square>> in_place(square);
  return in_place.info() == Eigen::Success && std::isfinite(square.trace());
}

void solve_factorised(std::span<const double> factor, std::span<double> vector) {
  const Index size = std::ssize(vector);
  for (Index row = 0; row < size; ++row) {
    for (Index i = 0; i < row; ++i) vector[row] -= factor[row * size + i] * vector[i];
    vector[row] /= factor[row * size + row];
  }
  for (Index row = size - 1; row >= 0; --row) {
    vector[row] /= factor[row * size + row];
    for (Index i = 0; i < row; ++i) vector[i] -= factor[row * size + i] * vector[row];
  }
}

}  // namespace shoal
