#pragma once

#include <span>
#include <vector>

#include "data/table/encoder.h"

namespace shoal {

/// How a regression's held-out errors are distributed, given the prediction. An error is a scale,
/// which follows the prediction, times a draw from a distribution that is kept as its quantiles.
struct ErrorQuantiles {
  /// How many quantiles describe a distribution. Their levels are evenly spaced normal scores.
  static constexpr Index kLevels = 29;

  std::vector<double> predictions{};  ///< Rising. None if too few errors were held out.
  std::vector<double> scales{};       ///< At each of those.
  /// kLevels for all predictions or, with many rows, for each of `predictions`.
  std::vector<float> quantiles{};
  bool was_negative = false;  ///< Whether any target was. If not, no quantile is.

  [[nodiscard]] bool empty() const { return predictions.empty(); }
  /// The target's quantile at the level whose normal score is `z`. NaN if it is empty.
  [[nodiscard]] double at(double prediction, double z) const;
  /// Whether one that was read from a file can be used.
  [[nodiscard]] bool is_valid() const;
};

/// Whether a model's answers are values whose errors have quantiles.
[[nodiscard]] bool has_error_quantiles(const Schema& schema);

/// One for each target, or none unless has_error_quantiles(). `answers` are rows x targets, from
/// nets that did not train on those rows. A row with a NaN answer gives no error, but its target
/// still counts for `was_negative`.
[[nodiscard]] std::vector<ErrorQuantiles> fit_error_quantiles(const Encoder& encoder,
                                                              std::span<const Index> rows,
                                                              std::span<const double> answers);

}  // namespace shoal
