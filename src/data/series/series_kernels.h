#pragma once

#include <array>
#include <span>

#include "base/index.h"

// The vector code for series. The width of the vectors changes no order of a sum.

namespace shoal {

// Each adds to sums[lag] a term for every two values that lie so far apart.
void add_lagged_products(std::span<const float> values, std::span<float> sums);
void add_lagged_products(std::span<const double> values, std::span<double> sums);
/// It leaves out those that are NaN.
void add_lagged_distances(std::span<const double> values, std::span<double> sums);

/// Sets medians[i] to the median of values[i], values[i + stride] and so on, `count` in all and at
/// most kMostInStridedMedian. It leaves out NaN, and is NaN if fewer than `least` are left.
constexpr Index kMostInStridedMedian = 15;
void take_strided_medians(std::span<const double> values, Index count, Index stride, Index least,
                          std::span<double> medians);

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
