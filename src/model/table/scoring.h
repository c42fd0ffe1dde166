#pragma once

#include <span>

#include "data/table/encoder.h"
#include "model/table/metric_sums.h"

namespace shoal {

/// Scores one id's `answers`, which are rows x Schema::answers(), beside the baseline of `scaling`.
/// A row whose answer for a target is NaN is left out for that target. `linear_answers`, if given,
/// are a linear model's for the same rows; the baseline stands in where they are NaN.
[[nodiscard]] Score score_answers(const Encoder& encoder, const Scaling& scaling,
                                  std::span<const Index> rows, std::span<const double> answers,
                                  std::span<const double> linear_answers = {});

}  // namespace shoal
