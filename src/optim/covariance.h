#pragma once

#include <span>
#include <vector>

#include "optim/vectors.h"

namespace shoal {

/// A full covariance matrix, from the identity, and a Cholesky factor of it as it last was.
class Covariance {
 public:
  explicit Covariance(Index size);

  void scale(double factor);
  /// Adds weight x vector x vector^T.
  void add(double weight, std::span<const float> vector);

  /// Divides the matrix by its mean variance, which it returns, and brings the factor up to date.
  double refresh();
  /// Turns standard normal numbers into ones with this covariance.
  void correlate(std::span<const float> normals, std::span<float> out) const;

  void serialize(auto& archive) { archive(matrix_, columns_); }

 private:
  Index size_;
  std::vector<double> matrix_;
  Vectors columns_;  ///< Of the factor.
};

}  // namespace shoal
