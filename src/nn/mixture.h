#pragma once

#include <array>

#include "base/index.h"

// The head of Loss::mixture. Its net weighs some candidate answers, which are a row's side inputs,
// and gives quantiles and a mean around the result. The outputs are, in order:
//
//   a logit for each candidate, whose softmax weighs them;
//   an offset, which added to that gives the median;
//   the gaps from one quantile to the next, each as softplus(output - 1);
//   the mean's offset from the median.
//
// The loss is the quantiles' mean pinball loss, plus a small share of the mean's Huber loss.

namespace shoal::mixture {

constexpr std::array kLevels{0.02F, 0.1F, 0.2F, 0.3F, 0.4F, 0.5F, 0.6F, 0.7F, 0.8F, 0.9F, 0.98F};
constexpr Index kQuantiles = std::ssize(kLevels);
constexpr Index kMedian = kQuantiles / 2;
/// The outputs after the logits.
constexpr Index kOwnOutputs = kQuantiles + 1;

constexpr float kMeanShare = 0.012F;
constexpr float kMeanHuberDelta = 40;

/// The quantiles, and then the mean.
constexpr Index kAnswers = kQuantiles + 1;
constexpr Index kMean = kQuantiles;
using Answer = std::array<double, kAnswers>;

}  // namespace shoal::mixture
