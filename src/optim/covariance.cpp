#include "optim/covariance.h"

#include <algorithm>

#include "optim/cholesky.h"

namespace shoal {

Covariance::Covariance(Index size) : size_(size), matrix_(size * size), columns_(size, size) {
  for (Index i = 0; i < size; ++i) matrix_[i * size + i] = columns_[i][i] = 1;
}

void Covariance::scale(double factor) {
  for (Index row = 0; row < size_; ++row) {
    for (Index i = 0; i <= row; ++i) matrix_[row * size_ + i] *= factor;
  }
}

void Covariance::add(double weight, std::span<const float> vector) {
  const std::vector<double> wide(vector.begin(), vector.end());
  for (Index row = 0; row < size_; ++row) {
    const double times = weight * wide[row];
    for (Index i = 0; i <= row; ++i) matrix_[row * size_ + i] += times * wide[i];
  }
}

double Covariance::refresh() {
  constexpr double kLeastVariance = 1e-12;
  double variance = kLeastVariance;
  for (Index i = 0; i < size_; ++i) variance += matrix_[i * size_ + i] / static_cast<double>(size_);
  scale(1 / variance);
  for (Index i = 0; i < size_; ++i) matrix_[i * size_ + i] += kLeastVariance;
  std::vector<double> factor = matrix_;
  if (!factorise(factor, size_)) {
    *this = Covariance(size_);
    return variance;
  }
  for (Index row = 0; row < size_; ++row) {
    for (Index i = 0; i <= row; ++i) columns_[i][row] = static_cast<float>(factor[row * size_ + i]);
  }
  return variance;
}

void Covariance::correlate(std::span<const float> normals, std::span<float> out) const {
  std::ranges::fill(out, 0.0F);
  for (Index column = 0; column < size_; ++column) {
    const float times = normals[column];
    const std::span<const float> values = columns_[column];
    // From a fixed multiple, so that each load of `out` meets one earlier store.
    for (Index i = column / 4 * 4; i < size_; ++i) out[i] += times * values[i];
  }
}

}  // namespace shoal
