#pragma once

#include <array>
#include <span>
#include <vector>

#include "data/series/baselines.h"
#include "model/forecast/quantile_level.h"
#include "nn/mixture.h"

namespace shoal {

/// What a forecast is combined from. The baselines follow in their own order.
enum Source : int { kMixingNets, kOwnNets, kSharedNets, kFirstBaseline };
constexpr int kSources = kFirstBaseline + Baselines::kCount;
using SourceValues = std::array<double, kSources>;

/// What the sources say of one step.
struct SourceForecasts {
  SourceValues points{};    ///< NaN for a source that has none.
  bool is_closed = false;   ///< Then they are all 0.
  mixture::Answer mixed{};  ///< The mixing nets' whole answer.

  /// The mixing nets' quantile at that level, less their median. Between and beyond their own
  /// levels, it is linear in the normal's quantiles.
  [[nodiscard]] double offset(const QuantileLevel& level) const;
  /// How far a source lies from the mixing nets, in half widths of their widest interval.
  [[nodiscard]] double distance(int source) const;
};

/// How one series' sources become its forecast.
struct Combination {
  /// Of each source; they add up to 1. If there are none, the model's own nets have it all.
  std::vector<double> weights{};
  /// A source is left out at a step where its distance is greater. Empty for no limits.
  std::vector<double> tolerances{};
  double spread = 1;  ///< Multiplies the offsets of the quantiles,
  double skew = 1;    ///< and that of the mean.

  /// The weight of a source that has no forecast, or is left out, goes to `otherwise`.
  [[nodiscard]] double point(const SourceForecasts& step, double otherwise) const;
};

}  // namespace shoal
