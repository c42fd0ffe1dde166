#pragma once

#include <array>
#include <span>

#include "base/index.h"

// The vector code of the plain forecasts. No lane depends on another, so the width of the vectors
// changes no result.

namespace shoal {

/// Each replaces the values by that function of them. They must be positive for the logarithm, and
/// within 80 of zero for the exponential.
void take_logs(std::span<float> values);
void take_exps(std::span<float> values);
void take_asinhs(std::span<float> values);

// Each adds to sums[lag] a term for every two values that lie so far apart.
void add_lagged_products(std::span<const float> values, std::span<float> sums);
/// It leaves out those that are NaN.
void add_lagged_distances(std::span<const double> values, std::span<double> sums);

/// The middle one of an odd number of values, at most kMostInMedian.
constexpr Index kMostInMedian = 40;
float median_of_few(std::span<const float> values);

/// Exponential smoothers with a trend: the same eight on each of four views of a history.
struct Smoothers {
  static constexpr Index kViews = 4;
  static constexpr Index kEach = 8;
  static constexpr Index kCount = kViews * kEach;
  static constexpr std::array<float, kEach> kLevelGains{1, 0.5F, 0.2F, 0.04F, 1, 0.3F, 0.9F, 0.3F};
  static constexpr std::array<float, kEach> kTrendGains{0, 0, 0, 0, 0.04F, 0, 0.3F, 0.04F};
  /// Of the trend in a forecast, at each step. With 0 a smoother has no trend.
  static constexpr std::array<float, kEach> kDampings{0, 0, 0, 0, 1, 1, 0.9F, 0.97F};
  /// The weight of a one-step error against the next.
  static constexpr std::array kErrorDecays{0.7F, 0.97F};

  /// View by view.
  using Values = std::array<float, kCount>;
  Values levels;
  Values trends;
  std::array<Values, kErrorDecays.size()> errors;  ///< Decayed sums of the absolute errors.

  /// Starts at each view's first value, with the trends that it has, and takes in the others.
  /// A level gain is never less than that of a plain mean.
  void run(const std::array<const float*, kViews>& views, Index steps);
};

}  // namespace shoal
