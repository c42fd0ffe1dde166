#pragma once

#include <span>
#include <vector>

#include "base/index.h"

namespace shoal {

/// What some series say about the coefficients of another like them.
struct CoefficientPrior {
  std::vector<double> means{};
  std::vector<double> variances{};  ///< Between the series.
};

/// A robust regression of one series on some regressors. All are taken as distances from their
/// neighbours at the same place in the season, so that neither level nor season plays a part.
class Regression {
 public:
  /// Which neighbours: those on both sides, or only earlier ones, beside which slow changes show.
  enum class Neighbours { around, before };

  Regression() = default;
  /// `values` may hold NaN. Each regressor is at least as long.
  Regression(std::span<const double> values, std::span<const std::vector<double>> regressors,
             Index season, Neighbours neighbours);

  /// With Huber's loss, and drawn toward the prior's means. A series that plainly contradicts those
  /// is unlike the others, and is hardly drawn.
  [[nodiscard]] std::vector<double> coefficients(const CoefficientPrior& prior) const;
  /// The mean absolute error of its own best fit.
  [[nodiscard]] double error() const { return error_; }

  /// A coefficient that all of them together cannot tell from 0 has a mean of 0.
  static CoefficientPrior pool(std::span<const Regression> all, Index regressors);

 private:
  [[nodiscard]] std::vector<double> posterior(const CoefficientPrior& prior) const;
  /// The sum of the squared errors, but for a constant.
  [[nodiscard]] double misfit(std::span<const double> coefficients) const;

  // The normal equations, with the row weights of its own best fit.
  std::vector<double> products_;  ///< A lower triangle.
  std::vector<double> sums_;
  double noise_ = 0;  ///< The variance of a row, raised as far as rows repeat each other.
  double error_ = 0;
};

}  // namespace shoal
